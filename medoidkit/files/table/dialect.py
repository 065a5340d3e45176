"""Detects the delimiter of a text file: the one that splits its first rows most evenly."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from medoidkit.errors import require
from medoidkit.files.source import Source
from medoidkit.files.table import cells
from medoidkit.files.table.rows import Row, find_modal_width, has_comment_prefix, select_modal_rows

DELIMITERS = "\t", ";", "|", ","  # in order of preference: commas also occur in numbers and text
OPENING_COMMENTS = re.compile(rb"(?:(?:#(?:[ #].*|[^,;|\t\n]*)\n|\n)*+(?!\Z))?")
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SAMPLE_LINES = 60
_SAMPLE_BYTES = 1 << 20
_MIN_EVEN_FRACTION = 0.8  # of the rows; the others may be a footer


@dataclass(frozen=True)
class Dialect:
    """A `delimiter`, of which " " means any run of blanks; and whether `quotes` enclose fields or are plain text."""

    delimiter: str
    quotes: bool = True

    def create_reader(self, lines: Iterable[str]) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), 1 << 30))
        quoting: Any = csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE
        return csv.reader(lines, delimiter=self.delimiter, quoting=quoting, skipinitialspace=self.quotes)

    def split_line(self, line: str) -> Row:
        """The trimmed cells of one line."""
        if self.delimiter == " ":
            line = line.replace("\t", " ").strip()
        return [cell.strip() for cell in next(self.create_reader([line]), [])]


def parse_delimiter(option: str) -> str:
    """The character that the option `delimiter` names."""
    delimiter = _DELIMITER_NAMES.get(option, option)
    require(
        len(delimiter) == 1 and delimiter.isascii() and delimiter not in '"\r\n\0',
        f"delimiter must be one ASCII character, such as ';', or 'tab'; not {delimiter!r}.",
    )
    return delimiter


def sample_lines(source: Source) -> list[str]:
    """The first lines that are neither empty nor opening comments."""
    text = source.utf8
    start = OPENING_COMMENTS.match(text).end()  # type: ignore[union-attr]
    end = text.find(b"\n", start + _SAMPLE_BYTES)
    lines = text[start : len(text) if end < 0 else end].split(b"\n", 2 * _SAMPLE_LINES)[: 2 * _SAMPLE_LINES]
    return [line.decode() for line in lines if line.strip()][:_SAMPLE_LINES]


def detect_delimiter(source: Source) -> str | None:
    """The delimiter, or None for a single column."""
    lines = sample_lines(source)
    if lines and re.fullmatch(r"sep=[,;|\t]", lines[0]):
        return lines[0][-1]
    if not lines or _is_single_column(lines):
        return None

    scores = {mark: _score_delimiter(lines, mark) for mark in DELIMITERS if any(mark in line for line in lines)}
    best = max(filter(scores.get, scores), key=scores.__getitem__, default=None)
    if (best is None and _is_blank_separated(lines)) or (best == "," and _has_only_decimal_commas(lines)):
        return " "
    return best


def _score_delimiter(lines: list[str], delimiter: str) -> float:
    """The fraction of rows that have the modal number of fields, or 0 if the delimiter splits too few rows."""
    quotes = delimiter != "\t" or all(line.count('"') % 2 == 0 for line in lines)
    rows = list(Dialect(delimiter, quotes).create_reader(f"{line}\n" for line in lines))
    below_titles = rows[len(rows) // 3 :]
    if 2 * sum(len(row) > 1 for row in below_titles) < len(below_titles):
        return 0.0
    return len(select_modal_rows([row for row in rows if len(row) > 1])) / len(rows)


def _is_single_column(lines: list[str]) -> bool:
    """Whether the commas below a header without any are part of numbers, or punctuation."""
    name, *body = (line.strip() for line in lines)
    if not body or any(mark in name for mark in (*DELIMITERS, '"')) or cells.is_number(name):
        return False

    text = "\n".join(body)
    is_prose = ", " in text and not re.search(r"(?m)[\t;|]|,\S|(^|, )[-+]?[\d.]+(,|$)", text)
    return is_prose or all(re.fullmatch(r"-?[\d.]+(,\d+)?( ?[%€])?", line) or cells.is_missing(line) for line in body)


def _split_at_blanks(lines: list[str]) -> list[tuple[str, ...]]:
    """The columns that blanks separate, below any title and header; none unless most rows have one length."""
    body = lines[1:][len(lines) // 3 :] or lines[-1:]
    rows = [row for row in map(Dialect(" ").split_line, body) if not has_comment_prefix(row)]
    even_rows = select_modal_rows(rows)
    is_even = find_modal_width(rows) > 1 and len(even_rows) >= _MIN_EVEN_FRACTION * len(rows)
    return list(zip(*even_rows)) if is_even else []


def _are_numbers(column: tuple[str, ...]) -> bool:
    return all(cells.is_number(cell) or cells.is_missing(cell) for cell in column)


def _is_blank_separated(lines: list[str]) -> bool:
    """Any text has blanks, so the evidence is columns of numbers, or quotes as R writes them."""
    columns = _split_at_blanks(lines)
    width = len(columns)
    numeric_count = sum(map(_are_numbers, columns))
    top = Dialect(" ").split_line(lines[0])
    has_header = len(lines) > 2 and len(top) in (width, width - 1) and not any(map(cells.is_number, top))
    is_quoted = lines[0].startswith('"') and '" "' in lines[0]
    return (
        numeric_count >= max(2, width / 2)
        or (is_quoted and width > 1)
        or (has_header and width > 2 and numeric_count > 0)
    )


def _has_only_decimal_commas(lines: list[str]) -> bool:
    """Whether blanks separate columns of numbers, in which all the commas lie."""
    columns = _split_at_blanks(lines)
    others = [*Dialect(" ").split_line(lines[0]), *(columns[0] if columns else ())]
    return (
        bool(columns)
        and all(map(_are_numbers, columns[1:]))
        and all("," not in cell or cells.is_number(cell) for cell in others)
    )


def is_table_text(source: Source) -> bool:
    """Whether text without a table's suffix is a table, and not one string a line."""
    lines = sample_lines(source)
    delimiter = detect_delimiter(source)
    if delimiter is None:
        sample = [line.strip() for line in lines[1:] if not cells.is_missing(line.strip())]
        are_codes = any(re.fullmatch(r"0\d+|\+?[\d ]{11,}", cell) for cell in sample)
        return bool(sample) and not are_codes and (all(map(cells.is_number, sample)) or all(map(cells.is_date, sample)))
    if delimiter == " ":
        return True

    rows = [Dialect(delimiter).split_line(line) for line in lines[-30:] if line.count('"') % 2 == 0]
    width = find_modal_width(rows)
    even_rows = select_modal_rows(rows)
    if width < 2 or len(even_rows) < min(0.9 * len(rows), len(rows) - 2):
        return False

    # "Smith, John" is a line of text. A table has no blank after its commas, or has a column of values.
    has_blanks = all(f"{delimiter} " in line for line in lines[-3:])
    value_count = sum(map(cells.is_value, even_rows[-1]))
    if value_count > 1 or (value_count == 1 and not any(map(cells.is_value, even_rows[0]))):
        return True
    return not has_blanks and (value_count == 1 or width > 2 or delimiter == "\t" or source.path is None)
