"""Reads a pandas or polars data frame as a `Table`, so that its columns are typed by the rules for files."""

from collections.abc import Mapping
from typing import Any

from medoidkit.errors import InputError
from medoidkit.files.source import Source
from medoidkit.files.table.columns import Column, is_string_column
from medoidkit.files.table.libraries import pa, pc
from medoidkit.files.table.raw_table import make_column_names
from medoidkit.files.table.stored_rows import StoredRows
from medoidkit.files.table.table import Table
from medoidkit.files.table.typed_cells import build_column, normalize_strings
from medoidkit.items.frames import as_table
from medoidkit.items.index import get_ids


class MemorySource(Source):
    """A data `frame`, or else UTF-8 `data`, that the caller holds in memory."""

    def __init__(self, frame: Any = None, data: bytes = b"") -> None:
        super().__init__("-", "utf-8", name="the table")
        self.frame = frame
        self.data = self._buffer = data

    def error(self, problem: str, line: int | None = None) -> InputError:
        hint = " In Python, such flags are options of medoidkit.read(frame, ...)." if "--" in problem else ""
        return super().error(problem + hint, line)


def read_frame(source: MemorySource, options: Mapping[str, Any]) -> Table:
    """The levels of a named or non-default index become columns, which are never compared."""
    frame = as_table(source.frame)
    levels = [] if get_ids(frame) is None else list(map(frame.index.get_level_values, range(frame.index.nlevels)))
    names = make_column_names([*frame.columns, *(str(level.name or "index") for level in levels)], 0)
    series = [*(column for _, column in frame.items()), *(level.to_series() for level in levels)]
    columns = dict(zip(names, map(_convert_series, series)))
    index = names[len(frame.columns) :]
    stored = StoredRows("frame", pa.table(columns), ",")  # as in its CSV file, the default decimal mark is the point
    return Table(source, columns, names, stored, options=options, index=index)


def _convert_series(series: Any) -> Column:
    try:
        column = normalize_strings(pa.table({"cells": pa.array(series, from_pandas=True)})["cells"])
    except (pa.ArrowException, OverflowError, UnicodeError):  # objects without a common type, or a sparse array
        column = build_column(series.astype(object).where(series.notna(), None).tolist())
    return pc.utf8_trim_whitespace(column) if is_string_column(column) else column
