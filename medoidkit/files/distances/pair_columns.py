"""Distinguishes a pair list from a matrix, and finds its id columns and its value column."""

import re

from medoidkit.files.distances.columns import (
    Options,
    find_option_columns,
    has_integers,
    has_labels,
    has_zero_diagonal,
    sample_cells,
)
from medoidkit.files.distances.similarity import DISTANCE_NAME, SIMILARITY_NAME, is_in_ani_range
from medoidkit.files.table import Schema, Table, listed

_PAIR_ID_NAME = re.compile(
    r"^([ijuv]|from|to|src|dst|source|target|query|row|col)($|[\W_])|origin|dest|id[\W_]?[12ab]?$", re.I
)
# The outputs that have no header. BLAST's `-outfmt 6` is also the default of MMseqs2 and DIAMOND.
BLAST_FIELDS = [
    "query",
    "target",
    "ident",
    "length",
    "mismatch",
    "gapopen",
    "qstart",
    "qend",
    "sstart",
    "send",
    "evalue",
    "bitscore",
]
_FASTANI_FIELDS = ["query", "reference", "ani", "mapped_fragments", "query_fragments"]
_MASH_FIELDS = ["reference", "query", "distance", "p_value", "shared_hashes"]
_HASH_COUNTS = re.compile(r"\d+/\d+( \d+/\d+)*")
_FIELD_ALIASES = {"tstart": "sstart", "tend": "send", "tlen": "slen", "bits": "bitscore"}  # MMseqs2 to BLAST


def find_fields(table: Table) -> dict[str, str]:
    """Map lower-case field names to columns, by the header or by a known layout. Empty if there is neither."""
    names = table.names
    if table.header:
        return {_FIELD_ALIASES.get(name.lower(), name.lower()): name for name in names}
    if len(names) == len(_MASH_FIELDS) and _HASH_COUNTS.fullmatch(" ".join(sample_cells(table, names[4]))):
        return dict(zip(_MASH_FIELDS, names))

    has_counts = len(names) >= len(_FASTANI_FIELDS) and all(has_integers(table, name) for name in names[3:10])
    if not has_counts or has_labels(table, names[2]):
        return {}

    identity, fourth, fifth = table.numbers(names[2:5], infinite=True).T
    if len(names) == len(_FASTANI_FIELDS) and is_in_ani_range(identity) and (fourth <= fifth).all():
        return dict(zip(_FASTANI_FIELDS, names))
    is_blast = len(names) >= len(BLAST_FIELDS) and identity.max() <= 100 and (fifth <= fourth).all()
    return dict(zip(BLAST_FIELDS, names)) if is_blast else {}


def is_pair_list(table: Table, options: Options) -> bool:
    """Whether a table of distances is a pair list rather than a matrix."""
    option_columns = find_option_columns(table, options)
    names = [name for name in table.names if name not in option_columns]
    if "pair" in options or "value" in options:
        return True

    # The header of a matrix repeats its row ids.
    label_columns = [name for name in names[: len(BLAST_FIELDS)] if has_labels(table, name)]
    has_ids_in_header = len(table) < len(names) and any(
        set(table.texts(name)) == set(names) - set(label_columns) for name in label_columns
    )
    if len(names) < 3 or "id" in option_columns.values() or has_ids_in_header or has_zero_diagonal(table):
        return False

    id_columns = _infer_id_columns(table, names)
    fields = {} if table.header else find_fields(table)
    has_id_names = len(id_columns) == 2 and all(map(_PAIR_ID_NAME.search, id_columns))
    if len(label_columns) > 1 or has_id_names or "shared_hashes" in fields:
        return True

    # The row ids of a matrix are unique, whereas a pair list repeats its ids.
    if len(id_columns) < 2 or all(len(set(table.texts(name))) == len(table) for name in label_columns or id_columns):
        return False
    schema = Schema.of(options)
    must_be_square = "candidates" not in options and schema.columns is None
    return bool(label_columns or schema.pair or (must_be_square and (fields or len(names) == 3 != len(table))))


def find_pair_columns(table: Table, options: Options, fields: dict[str, str]) -> list[str]:
    """Return the two id columns and the value column."""
    id_columns = [table.find(name) for name in listed(options.get("pair"))]
    value_columns = [table.find(name) for name in listed(options.get("value"))]
    saved_columns = Schema.of(options).pair
    if saved_columns and set(saved_columns) <= set(table.names):
        id_columns = id_columns or saved_columns[:2]
        value_columns = value_columns or saved_columns[2:]

    excluded = [*find_option_columns(table, options), *value_columns]
    names = [name for name in table.names if name not in excluded]
    id_columns = id_columns or (
        names[:2] if fields and not table.header else _find_record_columns(table) or _infer_id_columns(table, names)
    )
    if len(id_columns) != 2 or id_columns[0] == id_columns[1] or len(value_columns) > 1 or "id" in options:
        raise table.source.error(
            "a list of pairs has two id columns and one value column. Name them with --pair ITEMS --pair CANDIDATES "
            "and --value COL, and omit --id."
        )
    return id_columns + (
        value_columns or [_infer_value_column(table, [name for name in names if name not in id_columns])]
    )


def _infer_id_columns(table: Table, names: list[str]) -> list[str]:
    """Return the first two label columns, or as many integer columns as are needed instead, in file order."""
    label_columns = [name for name in names if has_labels(table, name)]
    integer_columns = [name for name in names if has_integers(table, name) and not DISTANCE_NAME.search(name)]
    return sorted(list(dict.fromkeys(label_columns + integer_columns))[:2], key=names.index)


def _find_record_columns(table: Table) -> list[str]:
    """Return skani's columns of record names if it compared records (`-i`): then one file has several names."""
    if not {"Ref_file", "Query_file", "Ref_name", "Query_name"} <= set(table.names):
        return []

    records = {
        pair for side in ("Ref", "Query") for pair in zip(table.texts(f"{side}_file"), table.texts(f"{side}_name"))
    }
    if len({file for file, _ in records}) == len(records):
        return []
    if len({name for _, name in records}) < len(records):
        raise table.source.error("records of different files have the same name. Rename them, or use --pair twice.")
    return ["Ref_name", "Query_name"]


def _infer_value_column(table: Table, names: list[str]) -> str:
    """Return the only numeric column (the first, without a header), or the only one with a value's name."""
    numeric = [name for name in names if not has_labels(table, name)]
    for matches in (
        numeric if table.header else numeric[:1],
        list(filter(DISTANCE_NAME.search, numeric)),
        list(filter(SIMILARITY_NAME.search, numeric)),
    ):
        if len(matches) == 1:
            return matches[0]
    raise table.source.error(f"the distances may be in any of {', '.join(numeric or names)}. Name one with --value.")
