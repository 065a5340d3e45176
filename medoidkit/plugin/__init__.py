"""What a plugin may import, besides the names of `medoidkit` itself and `medoidkit.jit`.

- What a plugin offers: `Metric` (with `Index` and `Found`), `Kind` (with `Default`, `Result` and `Trait`),
  `Format` (with `Option`), and
  `hookimpl`.
- Errors: `InputError`, `ItemError`, `KindError`, `TooLargeError`, `require` and `unknown`.
- Files: `Source`, `Dataset`, `atomically` and `write_csv`.
- Several files as one: `joined`, `Files`, `short_names` and `distinct_ids`.
- Reading in parts: `Parts`, `Part`, `Spread`, `cut_text` (with `Piece`), `selected`, `chained` and `concatenated`; for
  ids, `renamings` (with `IdSurvey` and `Renaming`), `hashes_of` and `any_repeats`.
- Items in any container: `count`, `take`, `sample`, `one_by_one`, `fingerprint`, and the `is_` and `are_` tests.
- Showing users' text and clusters: `printable`, `plot_label` and `colour`.

Bases for particular items are in modules of their own: `numeric` for vectors, `frames` for the columns of data frames,
`words` and `terms` for text.
"""

from medoidkit.display import colour, plot_label, printable
from medoidkit.errors import InputError, ItemError, KindError, require, unknown
from medoidkit.files.escaping import unescaped, unescaped_column
from medoidkit.files.pieces import Piece, cut_text
from medoidkit.files.signatures import NPY as NPY_SIGNATURE
from medoidkit.files.source import Source, TooLargeError, short_names
from medoidkit.files.writing import atomically, write_csv
from medoidkit.items.aligned import Aligned, without_gaps
from medoidkit.items.containers import (
    Packed,
    are_bit_vectors,
    are_vectors,
    count,
    is_bit_vector,
    is_frame,
    is_sparse,
    numeric_shapes,
    one_by_one,
    sample,
    sampled_strings,
    take,
)
from medoidkit.items.coordinates import coordinate_columns, is_longitude_first
from medoidkit.items.dataset import Dataset, Files
from medoidkit.items.fingerprints import fingerprint
from medoidkit.items.frames import as_table, type_of
from medoidkit.items.joining import chained, concatenated, joined, selected
from medoidkit.items.naming import IdSurvey, Renaming, any_repeats, distinct_ids, hashes_of, renamings
from medoidkit.plugin.format import Format, Option
from medoidkit.plugin.hooks import hookimpl
from medoidkit.plugin.index import Found, Index
from medoidkit.plugin.kind import Default, Kind
from medoidkit.plugin.metric import Metric, NearPairs, entries_within
from medoidkit.plugin.parts import Part, Parts, Spread
from medoidkit.plugin.profile import Trait
from medoidkit.plugin.result import Result
from medoidkit.ragged import Ragged
from medoidkit.threads import map_on_cores

__all__ = [
    "NPY_SIGNATURE",
    "Aligned",
    "Dataset",
    "Default",
    "Files",
    "Format",
    "Found",
    "IdSurvey",
    "Index",
    "InputError",
    "ItemError",
    "Kind",
    "KindError",
    "Metric",
    "NearPairs",
    "Option",
    "Packed",
    "Part",
    "Parts",
    "Piece",
    "Ragged",
    "Renaming",
    "Result",
    "Source",
    "Spread",
    "TooLargeError",
    "Trait",
    "any_repeats",
    "are_bit_vectors",
    "are_vectors",
    "as_table",
    "atomically",
    "chained",
    "colour",
    "concatenated",
    "coordinate_columns",
    "count",
    "cut_text",
    "distinct_ids",
    "entries_within",
    "fingerprint",
    "hashes_of",
    "hookimpl",
    "is_bit_vector",
    "is_frame",
    "is_longitude_first",
    "is_sparse",
    "joined",
    "map_on_cores",
    "numeric_shapes",
    "one_by_one",
    "plot_label",
    "printable",
    "renamings",
    "require",
    "sample",
    "sampled_strings",
    "selected",
    "short_names",
    "take",
    "type_of",
    "unescaped",
    "unescaped_column",
    "unknown",
    "without_gaps",
    "write_csv",
]
