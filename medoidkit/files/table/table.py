"""The table that `read_table` returns."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from medoidkit.files.table.columns import is_string_column
from medoidkit.files.table.conversion import Converter, Values
from medoidkit.files.table.raw_table import RawTable
from medoidkit.files.table.schema import Schema
from medoidkit.files.table.times import Times


@dataclass
class Table(RawTable):
    """The rows of a file in named columns, without titles, comments, footers and empty rows.

    Cells stay as the file holds them until they are requested by type. A cell that cannot be converted raises an
    `InputError` that names it and its line.

    Attributes
    ----------
    source : Source
    names : list of str
        Of the columns: "1", "2", "3" and so on if there is no header.
    columns : dict of str to pyarrow.ChunkedArray
        Text for CSV; typed for Excel, Parquet, JSON and data frames.
    header : list of str or None
        The first row as it was typed, if it names the columns.
    notes : list of str
        What was skipped or assumed. Conversions add to it, so read it last.
    schema : Schema
        The conventions inferred so far. Put `schema.as_options()` in `Dataset.options`, and a saved model will read
        new files by them.
    """

    @functools.cached_property
    def _converter(self) -> Converter:
        return Converter(self)

    @property
    def schema(self) -> Schema:
        return replace(self._converter.schema, gaps=sorted(set(self._converter.schema.gaps)))

    def type_of(self, name: str) -> str:
        """A column's type: "numeric", "date", "duration", "boolean", "ordinal" or "categorical"."""
        return self._converter.types.get(name) or self._converter.infer_type(name)

    def convert(self, types: Mapping[str, str | None]) -> dict[str, Values]:
        """Columns as arrays that a data frame takes. `types` maps each name to its type, or to None to infer it."""
        return self._converter.convert(types)

    def numbers(self, names: Sequence[str], *, infinite: bool = False) -> np.ndarray:
        """Columns as a float array of shape (rows, len(names)), with NaN for missing values and durations in seconds.

        `infinite` allows `inf`.
        """
        text_names = [name for name in names if is_string_column(self.columns[name])]
        parsed = self._converter.parse_numbers(text_names, infinite=infinite)

        block = np.empty((len(self), len(names)))
        for index, name in enumerate(names):
            block[:, index] = parsed[name] if name in parsed else self._convert_to_floats(name)
        return block

    def _convert_to_floats(self, name: str) -> np.ndarray:
        column_type = self.type_of(name)
        if column_type == "duration":
            return self.durations(name) / np.timedelta64(1, "s")
        if column_type not in ("numeric", "boolean") and self.columns[name].null_count < len(self):
            raise self.cell_error(name, 0, "is no number. Correct it, or --ignore the column")
        return self.convert({name: "numeric"})[name].to_numpy(float, na_value=np.nan)

    def times(self, name: str) -> Times:
        """A column of type "date", with its UTC offsets."""
        return self._converter.parse_times(name)

    def durations(self, name: str) -> np.ndarray:
        """A column of type "duration", as timedelta64. Times of day count from midnight."""
        return self._converter.parse_durations(name)

    def weights(self, name: str) -> np.ndarray:
        """A column of numbers, none of which may be missing or negative."""
        weights = self.numbers([name])[:, 0]
        is_valid = np.isfinite(weights) & (weights >= 0)
        if not is_valid.all():
            row = int(is_valid.argmin())
            cell = self.texts(name)[row]
            raise self.error(row, f"the weight {cell!r} in column {name!r} is missing or negative. Give 0 or more.")
        return weights

    def only(self, names: Sequence[str]) -> "Table":
        """The same rows with these columns only."""
        columns = {name: self.columns[name] for name in names}
        header = None if self.header is None else list(names)
        return replace(self, columns=columns, header=header, stored=self.stored.replace_rows(columns))

    def detach(self) -> "Table":
        """The same rows without the file's text and line numbers, to be pickled."""
        return replace(self, source=self.source.reopen(), iterate_lines=tuple, segments=(), is_multi_file=False)

    def take(self, rows: np.ndarray) -> "Table":
        """A detached copy of the rows at these indices."""
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self.detach(), columns=columns, stored=self.stored.take(rows))

    def write_rows(self, rows: np.ndarray, stem: Path) -> None:
        """Write the rows at these indices in the format that they came in, to `stem` plus a suffix."""
        self.stored.take(np.asarray(rows, np.intp)).write(self.header, stem)
