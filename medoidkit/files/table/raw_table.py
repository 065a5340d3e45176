"""Named columns before type conversion, and the errors that locate a cell in its file."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from medoidkit.errors import InputError, unknown
from medoidkit.files.source import Source
from medoidkit.files.table.columns import Column, build_string_column, format_cell, format_column
from medoidkit.files.table.libraries import pa
from medoidkit.files.table.stored_rows import StoredRows
from medoidkit.items.lazy_ids import convert_ids


@dataclass
class RawTable:
    """The base of `Table`, which documents the public attributes."""

    source: Source
    columns: dict[str, Column]
    header: list[str] | None
    stored: StoredRows
    iterate_lines: Callable[[], Iterable[int]] = tuple  # each row's line number; none where a file has no lines
    notes: list[str] = field(default_factory=list)
    options: Mapping[str, Any] = field(default_factory=dict)
    index: list[str] = field(default_factory=list)  # the columns that are a pandas index
    row_offset: int = 0  # for a partition, the number of rows above it in its file
    field_indices: list[int] = field(default_factory=list)  # for delimited text, the field that each column is
    accepts_types: bool = False  # whether the format has the option `types`, which an error may then suggest
    segments: Sequence["RawTable"] = ()  # for concatenated tables, the table that each range of rows came from
    is_multi_file: bool = False  # whether the segments are files, and not partitions of one file
    sampled_row_count: int | None = None  # for a sample, the number of rows that it was drawn from

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def names(self) -> list[str]:
        """The names of the columns."""
        return list(self.columns)

    def find(self, wanted: str | int) -> str:
        """The column that an option means: by name, in any letter case, or by number from 1."""
        name = str(wanted)
        if name in self.columns:
            return name

        matches = [other for other in self.columns if other.casefold() == name.strip().casefold()]
        if len(matches) == 1:
            return matches[0]
        if name.isdecimal() and 1 <= int(name) <= len(self.columns):
            return self.names[int(name) - 1]
        raise self.source.error(unknown("column", name, self.columns))

    def texts(self, name: str) -> list[str]:
        """The cells of a column as text. A missing value is empty."""
        return self.format_cells(name).to_numpy().tolist()

    def format_cells(self, name: str) -> Column:
        """`texts` as an Arrow column. In Parquet and JSON, the float 7.0 differs from the integer 7."""
        column = self.columns[name]
        if pa.types.is_floating(column.type) and self.stored.container in ("parquet", "jsonl"):
            return build_string_column(["" if cell is None else str(cell) for cell in column.to_pylist()])
        return format_column(column).fill_null("")

    def positions(self) -> Sequence[str]:
        """Each row's index in its file, as text. These are the ids where no column gives them."""
        if self.segments:
            return [position for segment in self.segments for position in segment.positions()]
        return convert_ids(pa.chunked_array([np.arange(self.row_offset, self.row_offset + len(self))]))

    def line_of(self, row: int) -> int | None:
        """A row's line in the file or sheet, or None where a file has no lines."""
        return next(itertools.islice(self.iterate_lines(), int(row), None), None)

    def error(self, row: int, problem: str) -> InputError:
        """The error to raise for a problem with a row. It names the file and the line."""
        for segment in self.segments:
            if row < len(segment):
                return segment.error(row, problem)
            row -= len(segment)

        line = self.line_of(row)
        return self.source.error(problem if line else f"in row {self.row_offset + row + 1}: {problem}", line)

    def cell_error(self, name: str, row: int, problem: str) -> InputError:
        """The same for a cell. `problem` continues the sentence "In column 'x', '<0.5' ..."."""
        cell = format_cell(self.columns[name][int(row)].as_py())
        return self.error(row, f"in column {name!r}, {cell[:80]!r} {problem}.")

    def add_note(self, note: str) -> None:
        """Append to `notes`, unless the note is there."""
        if note not in self.notes:
            self.notes.append(note)


def make_column_names(header: Sequence[str] | None, column_count: int) -> list[str]:
    """A unique name for each column: 1, 2, 3 and so on without a header."""
    if header is None:
        return [str(number) for number in range(1, column_count + 1)]

    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def find_used_columns(is_filled: Sequence[bool], header: Sequence[str] | None) -> list[int]:
    """The indices of the columns that have a value or a name. Without a header, all between the empty margins."""
    if header is not None:
        return [
            index for index, (filled, name) in enumerate(itertools.zip_longest(is_filled, header)) if filled or name
        ]

    filled = np.flatnonzero(is_filled)
    return list(range(filled[0], filled[-1] + 1)) if len(filled) else []
