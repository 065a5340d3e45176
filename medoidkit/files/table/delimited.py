"""Parses the records of CSV and other delimited text into string columns."""

import functools
import io
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from medoidkit.files.escaping import unescaped, unescaped_column
from medoidkit.files.source import Source
from medoidkit.files.table.columns import Column, build_string_column, map_columns
from medoidkit.files.table.delimited_layout import DelimitedLayout, normalize_text
from medoidkit.files.table.dialect import Dialect
from medoidkit.files.table.footer import count_footer_rows
from medoidkit.files.table.libraries import pa, pc
from medoidkit.files.table.quotes import find_stray_quote
from medoidkit.files.table.raw_table import find_used_columns, make_column_names
from medoidkit.files.table.rows import TAIL_ROWS, Row, find_value_columns, format_row, is_comment, pad_row
from medoidkit.files.table.schema import Schema
from medoidkit.files.table.stored_rows import StoredRows
from medoidkit.files.table.table import Table

_MIN_BLOCK_BYTES = 1 << 20  # small blocks stay in the cache
_BLOCK_BYTES_PER_FIELD = 1 << 12  # in a wide table, they would make too many chunks


@dataclass(frozen=True)
class _Records:
    """The records in `text[start:end]`."""

    source: Source
    text: bytes
    start: int
    end: int
    dialect: Dialect
    width: int
    value_columns: list[int]

    def is_comment(self, row: Row) -> bool:
        return len(row) != self.width and is_comment(row, self.value_columns)

    def iterate_rows(self) -> Iterator[tuple[int, Row]]:
        """Each non-empty row, with the number of its first line."""
        reader = self.dialect.create_reader(io.StringIO(self.text[self.start : self.end].decode(), newline="\n"))
        first_line = line = self.text.count(b"\n", 0, self.start) + 1
        for row in reader:
            if any(map(str.strip, row)):
                yield line, row
            line = first_line + reader.line_num

    def iterate_lines(self) -> Iterator[int]:
        return (line for line, row in self.iterate_rows() if not self.is_comment(row))


def parse_delimited(source: Source, form: DelimitedLayout, options: Mapping[str, Any]) -> Table:
    """The table in a file or partition. Cells are trimmed, and empty rows are dropped."""
    dialect = form.dialect
    text = normalize_text(source.utf8, dialect.delimiter, form.has_padded_quotes)
    start = sum(map(len, itertools.islice(io.BytesIO(text), form.skipped_lines)))
    records = _Records(source, text, start, len(text), dialect, form.layout.width, list(find_value_columns(form.body)))
    notes = list(form.layout.notes)
    if form.has_footer:
        records = _exclude_footer(records, form.body, notes)

    columns = _parse_with_arrow(records, form.field_count)
    _refuse_open_quote(records, columns)
    columns = columns or _parse_ragged_rows(records, notes)

    header = form.layout.header
    if source.is_output or Schema.of(options).normalizes_text:
        header = header and list(map(unescaped, header))
        columns = map_columns(unescaped_column, columns) if b"'" in text else columns
    if not text.isascii() or any(blank.encode() in text for blank in ' \t"' if blank != dialect.delimiter):
        columns = map_columns(pc.utf8_trim_whitespace, columns)

    lengths = map_columns(lambda column: pc.min_max(pc.binary_length(column)).as_py(), columns)
    if not any(length["min"] for length in lengths):  # no column is full, so some rows may be empty
        is_filled = functools.reduce(np.logical_or, (pc.binary_length(column).to_numpy() > 0 for column in columns))
        columns = [column.filter(is_filled) for column in columns]

    used = find_used_columns([bool(length["max"]) for length in lengths], header)
    if form.used_columns is not None and not set(used) <= set(form.used_columns):
        number = min(set(used) - set(form.used_columns)) + 1
        raise source.error(f"field {number} has no name, and values only in later rows. Name it, or raise --memory.")

    used = form.used_columns or used
    header = header and [pad_row(header, len(columns))[index] for index in used]
    named = dict(zip(make_column_names(header, len(used)), (columns[index] for index in used)))
    stored = StoredRows("csv", pa.table(named), dialect.delimiter)
    return Table(source, named, header, stored, records.iterate_lines, notes, options, field_indices=used)


def _exclude_footer(records: _Records, body: list[Row], notes: list[str]) -> _Records:
    starts = [records.end]
    tail: list[Row] = []
    while starts[0] > records.start and len(tail) < TAIL_ROWS:
        starts.insert(0, max(records.start, records.text.rfind(b"\n", records.start, starts[0] - 1) + 1))
        line = records.text[starts[0] : starts[1]].decode()
        tail.insert(0, records.dialect.split_line(line))
        if records.dialect.quotes and line.count('"') % 2:  # it may end a multi-line field
            break
    return replace(records, end=starts[len(tail) - count_footer_rows(tail, body, notes)])


def _parse_with_arrow(records: _Records, field_count: int) -> list[Column] | None:
    """The columns, or None unless every non-empty row has `field_count` fields, which Arrow requires."""
    from pyarrow import csv

    names = list(map(str, range(field_count)))
    has_quotes = records.dialect.quotes and b'"' in records.text
    parse_options = csv.ParseOptions(
        delimiter=records.dialect.delimiter,
        quote_char='"' if has_quotes else False,
        newlines_in_values=has_quotes,
        invalid_row_handler=lambda row: "error" if row.text.strip(f" \t{records.dialect.delimiter}") else "skip",
    )
    read_options = csv.ReadOptions(
        column_names=names, block_size=max(_MIN_BLOCK_BYTES, _BLOCK_BYTES_PER_FIELD * field_count)
    )
    convert_options = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)
    try:
        text = pa.py_buffer(records.text)[records.start : records.end]
        return csv.read_csv(text, read_options, parse_options, convert_options).columns
    except pa.ArrowInvalid:
        return None


def _refuse_open_quote(records: _Records, columns: list[Column] | None) -> None:
    """An open quote joins the lines after it, so only the last line needs a scan if every line became a row."""
    if not records.dialect.quotes or b'"' not in records.text:
        return

    start = records.start
    if columns and len(columns[0]) == records.text.count(b"\n", start, records.end - 1) + 1:
        start = max(start, records.text.rfind(b"\n", 0, records.end - 1) + 1)
    offset = find_stray_quote(records.text[start : records.end], records.dialect.delimiter, lenient=True)
    if offset is not None:
        problem = "a quote is opened and never closed. Is the file complete? Inside quoted text, write a quote twice."
        raise records.source.error(problem, records.text.count(b"\n", 0, start + offset) + 1)


def _parse_ragged_rows(records: _Records, notes: list[str]) -> list[Column]:
    """Skip comments, pad short rows with missing values, and refuse long rows."""
    source, width = records.source, records.width
    rows = []
    short_lines = []
    comments = []
    for line, row in records.iterate_rows():
        if records.is_comment(row):
            comments.append(row)
            continue
        if any(map(str.strip, row[width:])) or (len(row) < width and records.dialect.delimiter == " "):
            raise source.error(
                f"this row has {len(row)} fields, and the others {width}. Correct it, quote text that holds "
                f"{records.dialect.delimiter!r}, or write NA for a missing value. "
                "For another separator use --delimiter.",
                line,
            )
        if len(row) < width:
            short_lines.append(line)
        rows.append(pad_row(row, width))

    if short_lines and short_lines == [line] and not records.text.endswith(b"\n"):
        raise source.error("the last row is cut short. Get a complete copy, or end the row with a line break.", line)
    if short_lines:
        notes.append("some rows end early, and their last cells are missing values")
    if comments:
        notes.append(f"skipped within the table, as comments: rows such as {format_row(comments[0])}")
    return [build_string_column(column) for column in (zip(*rows) if rows else [()] * width)]
