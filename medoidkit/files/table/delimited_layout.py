"""Infers the layout of a delimited file from its first rows."""

import io
import itertools
import re
from dataclasses import dataclass, replace

from medoidkit.files.source import Source
from medoidkit.files.table import cells
from medoidkit.files.table.dialect import DELIMITERS, OPENING_COMMENTS, Dialect, detect_delimiter, parse_delimiter
from medoidkit.files.table.layout import Layout, LayoutHints, find_layout
from medoidkit.files.table.quotes import find_stray_quote
from medoidkit.files.table.rows import BODY_ROWS, HEAD_ROWS, Row, find_modal_width, pad_row


@dataclass(frozen=True)
class DelimitedLayout:
    """How to parse the records of a delimited file, or of any partition of it."""

    dialect: Dialect
    layout: Layout
    body: list[Row]  # the first records, padded to the table's width
    field_count: int  # in a record; trailing delimiters make it larger than the table's width
    skipped_lines: int  # above the first record
    has_footer: bool
    has_padded_quotes: bool
    used_columns: list[int] | None = None  # the field indices that are columns; None lets the text decide


def infer_delimited_layout(source: Source, delimiter: str | None, hints: LayoutHints) -> DelimitedLayout:
    if matrix_delimiter := _detect_labelled_matrix(source):
        hints = replace(hints, header=hints.header is not False, is_bare=True)
    delimiter = parse_delimiter(delimiter) if delimiter else matrix_delimiter or _choose_delimiter(source, hints)

    # Blanks before a quote hide it from the parser, unless the file also has quotes without them.
    has_padded_quotes = f'{delimiter} "' in source.head and f'{delimiter}"' not in source.head.partition("\n")[2]
    has_padded_quotes = has_padded_quotes and not hints.is_bare
    text = normalize_text(source.utf8, delimiter, has_padded_quotes)
    # Between tabs, one stray quote makes all quotes plain text.
    dialect = Dialect(delimiter, quotes=delimiter != "\t" or find_stray_quote(text, delimiter) is None)
    rows, line_counts = _read_first_rows(text, dialect)
    layout = find_layout(source, rows, hints)

    records = rows[layout.first_row :]
    skipped_lines = line_counts[layout.first_row]
    if layout.has_row_names:
        is_quoted = next(itertools.islice(io.BytesIO(text), skipped_lines, None), b"").startswith(b'"')
        _require_row_names(source, records, layout, is_quoted, delimiter)

    body = [pad_row(row, layout.width) for row in records[:BODY_ROWS]]
    field_count = max(find_modal_width(records), layout.width)
    return DelimitedLayout(dialect, layout, body, field_count, skipped_lines, not hints.is_bare, has_padded_quotes)


def normalize_text(text: bytes, delimiter: str, has_padded_quotes: bool) -> bytes:
    """Remove the blanks that Arrow's parser cannot skip."""
    if delimiter == " ":
        if text.startswith(b" ") or any(blanks in text for blanks in (b"  ", b"\t", b"\n ", b" \n")):
            text = re.sub(rb"(?m)^ +| +(?= |$)", b"", text.replace(b"\t", b" "))
    elif has_padded_quotes:
        mark = re.escape(delimiter)
        text = re.sub(f'(?<={mark}) +"(?!"[^{mark}\n])'.encode(), b'"', text)
    return text


def _read_first_rows(text: bytes, dialect: Dialect) -> tuple[list[Row], list[int]]:
    """The first rows, and the number of lines above each row and above the next. Quotes in comments are ignored."""
    comment_count = OPENING_COMMENTS.match(text)[0].count(b"\n")  # type: ignore[index]
    lines = (line.replace(b'"', b"") if index < comment_count else line for index, line in enumerate(io.BytesIO(text)))
    reader = dialect.create_reader(map(bytes.decode, lines))

    rows = []
    line_counts = [0]
    for row in itertools.islice(reader, HEAD_ROWS + comment_count):
        is_split_comment = dialect.delimiter == " " and row[:1] == ["#"]
        rows.append(["# ", *row[1:]] if is_split_comment else [cell.strip() for cell in row])
        line_counts.append(reader.line_num)
    return rows, line_counts


def _choose_delimiter(source: Source, hints: LayoutHints) -> str:
    if detected := "," if source.is_output and source.stem == "assignments" else detect_delimiter(source):
        return detected
    if hints.has_several_columns and " " in source.head:
        return " "

    # For a single column, any mark that it lacks will do. Quotes around commas show that the comma is the delimiter.
    marks = "\t,;" if source.suffix == ".tsv" else ",;\t"
    has_quoted_commas = "," in source.head and '"' in source.head
    return next((mark for mark in marks if has_quoted_commas or mark not in source.head), marks[0])


def _detect_labelled_matrix(source: Source) -> str | None:
    """The delimiter, if the first cell is empty and the first row equals the first column."""
    delimiter = source.utf8[:1].decode(errors="ignore")
    if delimiter not in DELIMITERS:
        return None

    top, *body = _read_first_rows(source.utf8, Dialect(delimiter))[0]
    labels = [row[0] for row in body if len(row) == len(top)]
    return delimiter if labels and labels == top[1 : len(body) + 1] else None


def _require_row_names(source: Source, records: list[Row], layout: Layout, is_quoted: bool, delimiter: str) -> None:
    """Accept a header that is one field short only if the first column has unique names, as R writes them."""
    columns = list(zip(*(row for row in records if len(row) >= layout.width)))
    names = columns[0]
    are_integers = [all(map(str.isdecimal, column)) for column in columns]
    is_counter = are_integers[0] and int(names[0]) <= 1 and sorted(names, key=int) == list(names)
    may_be_decimals = delimiter == "," and any(map(all, itertools.pairwise(are_integers[1:])))
    are_labels = (is_counter or not any(map(cells.is_number, names))) and not may_be_decimals

    if len(set(names)) < len(names) or not (is_quoted or set(names) <= set(layout.header or ()) or are_labels):
        raise source.error(
            f"this row has {layout.width} fields, and the header {layout.width - 1}. Give each column a name, or quote "
            f"text and numbers that hold {delimiter!r}. For another separator use --delimiter.",
            layout.first_row + 1,
        )
    layout.notes.append("the header is one name short, so the first column is taken to name the rows")
