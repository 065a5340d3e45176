"""Properties of a table's first and last rows, as trimmed text. Its layout is inferred from these."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import TypeAlias

from medoidkit.files.table import cells

Row: TypeAlias = list[str]
HEAD_ROWS = 200  # from which the layout is inferred, besides opening comments
TAIL_ROWS = 30  # in which a footer is searched for
BODY_ROWS = 30  # with which a header or footer is compared


def has_comment_prefix(row: Row) -> bool:
    """A lone "#" heads a column of row numbers, and "#1" or "#ff0000" may be data."""
    return bool(row) and (row[0].startswith(("# ", "##", "#\t", "% ", "// ")) or (row[0][:1] == "#" and len(row) == 1))


def is_comment(row: Row, value_columns: Collection[int]) -> bool:
    """Whether a row below the header has a comment prefix and cannot be a record, as "# 5 Elm St,3" can.

    It cannot if it is one cell, or has a word in one of the `value_columns`.
    """
    has_word = any(cells.is_word(cell) for index, cell in enumerate(row) if index in value_columns)
    return (has_comment_prefix(row) or row[:1] == ["#"]) and (has_word or count_filled(row) == 1)


def find_modal_width(rows: Sequence[Row]) -> int:
    """The most frequent number of fields among the non-empty rows."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def select_modal_rows(rows: list[Row]) -> list[Row]:
    width = find_modal_width(rows)
    return [row for row in rows if len(row) == width]


def find_filled_width(rows: Sequence[Row]) -> int:
    """The number of columns up to the last non-empty cell."""
    return max((index + 1 for row in rows for index, cell in enumerate(row) if cell), default=0)


def count_filled(row: Row) -> int:
    return sum(map(bool, row))


def pad_row(row: Row, width: int) -> Row:
    return row[:width] + [""] * (width - len(row))


def format_row(row: Row) -> str:
    """The start of a row, for a note."""
    return repr(" ".join(filter(None, row))[:60])


def find_value_columns(rows: list[Row]) -> dict[int, list[str]]:
    """The non-missing cells of each column that holds mostly numbers, dates or durations, by column index."""
    present = ([cell for cell in column if not cells.is_missing(cell)] for column in zip(*rows))
    return {index: column for index, column in enumerate(present) if 2 * sum(map(cells.is_value, column)) > len(column)}
