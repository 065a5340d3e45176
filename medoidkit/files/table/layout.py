"""Finds a table's first row of data, below any titles, comments, header and units."""

from dataclasses import dataclass, field

from medoidkit.files.escaping import unescaped
from medoidkit.files.source import Source
from medoidkit.files.table import cells
from medoidkit.files.table.header import has_words_above_values, is_header, is_unit_row
from medoidkit.files.table.rows import (
    BODY_ROWS,
    Row,
    count_filled,
    find_filled_width,
    format_row,
    has_comment_prefix,
    pad_row,
    select_modal_rows,
)

_MAX_TITLE_ROWS = 10  # of those that are padded to the table's width


@dataclass(frozen=True)
class LayoutHints:
    """What the reading options say about the layout."""

    header: bool | None = None
    names: frozenset[str] = frozenset()  # case-folded column names; a row that holds one is the header
    has_several_columns: bool = False  # so blanks separate them if nothing else does
    is_bare: bool = False  # the table has no title, units or footer


@dataclass
class Layout:
    """`first_row` and `header_row` index the rows that `find_layout` was given."""

    first_row: int
    header: Row | None = None
    header_row: int | None = None
    width: int = 1
    notes: list[str] = field(default_factory=list)
    has_row_names: bool = False  # the header was one field short, as R writes it, and an empty name was prepended


def find_layout(source: Source, rows: list[Row], hints: LayoutHints) -> Layout:
    """The layout of a table that begins with these rows."""
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        return Layout(len(rows))

    title_count = 0 if hints.is_bare else _count_titles([rows[index] for index in filled], hints)
    notes = [f"skipped above the table: {format_row(rows[index])}" for index in filled[:title_count][:2]]
    start, *below = filled[title_count:]
    top = rows[start]
    body = [rows[index] for index in below if hints.is_bare or not has_comment_prefix(rows[index])]
    if _is_one_field_short(top, body) and hints.header is not False:
        return Layout(start + 1, ["", *top], start, len(top) + 1, notes, has_row_names=True)

    width = find_filled_width([top, *(body if len(body) < 2 else select_modal_rows(body))])
    top = pad_row(top, width)
    body = [pad_row(row, width) for row in body[:BODY_ROWS]]
    has_header = hints.header
    if has_header is None:
        has_header = _has_known_name(top, hints) or is_header(top, body)

    commented = _parse_commented_header(rows[filled[title_count - 1]], width) if title_count else None
    if commented and hints.header is not False and not has_header:
        return Layout(start, commented, filled[title_count - 1], width, notes[: title_count - 1])
    if has_header is None:
        raise source.error(f"the first row, {format_row(top)}, may be a header or data. Pass --header or --no-header.")
    if not has_header:
        notes.append("no header, so the columns are numbered from 1 (else use --header)")
        return Layout(start, None, None, width, notes)

    if hints.header is None and not has_words_above_values(top, body) and not _has_known_name(top, hints):
        notes.append(f"the first row is taken for the header: {format_row(top)} (else use --no-header)")
    if not hints.is_bare and len(body) > 2 and is_unit_row(body[0], body[1:]):
        notes.append(f"skipped below the header, as units: {format_row(body[0])}")
        return Layout(below[0] + 1, top, start, width, notes)
    return Layout(start + 1, top, start, width, notes)


def _count_titles(rows: list[Row], hints: LayoutHints) -> int:
    records = select_modal_rows([row for row in rows if not has_comment_prefix(row)])
    width = find_filled_width(records)
    max_filled = max(map(count_filled, records), default=0)

    for index, row in enumerate(rows[:-1]):
        if has_comment_prefix(row) and (width > 1 or row[0].startswith("# ")):
            continue
        is_named = _has_known_name(row, hints) and len(row) >= width - 1
        if is_named or not _is_title(row, rows[index + 1 : index + 1 + BODY_ROWS], width, max_filled):
            return index
    return len(rows) - 1


def _is_title(row: Row, below: list[Row], width: int, max_filled: int) -> bool:
    """A title has fewer cells than the records, of which the fullest has `max_filled`."""
    if len(row) < width - 1 or row[0].lower().startswith("sep=") or _is_group_header(row, below, width):
        return True

    filled = count_filled(row)
    is_sparse = filled <= max(1, max_filled // 3) < max_filled and not all(map(cells.is_value, filter(None, row)))
    if len(row) == len(below[0]) and len(row) >= width and not is_sparse:
        return False

    # A record with many missing values, or a header of another length, has no header below it.
    min_filled = max(min(2, max_filled), max_filled - 1)
    full_rows = [index for index, later in enumerate(below[:_MAX_TITLE_ROWS]) if count_filled(later) >= min_filled]
    if not full_rows:
        return False
    if filled == 1 < max_filled - 1:
        return True

    top, *body = (pad_row(later, width) for later in below[full_rows[0] :])
    if is_sparse:
        return bool(is_header(top, body))
    return has_words_above_values(top, body) and (filled < count_filled(top) or not is_unit_row(top, body))


def _is_group_header(row: Row, below: list[Row], width: int) -> bool:
    """Whether this is the upper row of a two-row header: a few words above a full row of names."""
    top, *body = (pad_row(later, width) for later in below)
    are_words = all(map(cells.is_word, [*top, *filter(None, row)]))
    return are_words and not all(row[1:width]) and has_words_above_values(top, body)


def _parse_commented_header(row: Row, width: int) -> Row | None:
    """The names in a comment that has one for each column, as NumPy's `savetxt` writes it."""
    first = row[0].lstrip("# ")
    names = [first, *row[1:]] if first else row[1:]
    return names if row[0].startswith("#") and len(names) == width > 1 and all(names) else None


def _is_one_field_short(top: Row, body: list[Row]) -> bool:
    """Whether the records, down to a possible footer, have one more field than `top`, and some fill it."""
    fills_last_field = any(len(row) == len(top) + 1 and row[-1] for row in body)
    return fills_last_field and all(len(row) == len(top) + 1 for row in body[: max(1, len(body) - 5)])


def _has_known_name(row: Row, hints: LayoutHints) -> bool:
    return any(unescaped(cell).casefold() in hints.names for cell in row if not cell.isdecimal())
