"""Parses matrices that are not rectangular tables: PHYLIP files, and triangles whose rows differ in length."""

import re

import numpy as np

from medoidkit.files.distances.columns import Options, is_numeric_cell
from medoidkit.files.source import Source
from medoidkit.files.table import cells, listed
from medoidkit.files.table.dialect import DELIMITERS, Dialect

_SAMPLE_LINE_COUNT = 6
_PHYLIP_START = re.compile(r"[1-9]\d*[ \t]*\n\s*\S")
# A PHYLIP name ends at the first tab, at the first space or, in the strict format, after 10 characters.
_PHYLIP_ROWS = r"([^\t]*)(.*)", r"\s*(\S+)(.*)", r"(.{0,10})(.*)"


def is_ragged_matrix(source: Source) -> bool:
    """Whether the first lines of `source` have the row lengths of a triangle or of a PHYLIP matrix."""
    if not _is_phylip(source):
        return _find_delimiter(source) is not None

    (count_cell,), *rows = _split_rows(source.head, " ", 4)
    item_count = int(count_cell)
    lengths = [sum(map(is_numeric_cell, row[1:])) for row in rows]
    is_lower = lengths in ([0, 1, 2][:item_count], [1, 2, 3][:item_count])
    has_full_first_row = lengths[0] in (item_count, item_count - 1) or (lengths[0] > 1 and not rows[0][1].strip("0."))
    return item_count > 1 and any(lengths[1:]) and (is_lower or has_full_first_row)


def parse_ragged_matrix(source: Source, options: Options) -> tuple[list[str], np.ndarray] | None:
    """Return the ids, if any, and the square array of a PHYLIP matrix or a triangle. None if `source` is neither."""
    delimiter = _find_delimiter(source, options.get("delimiter", ""))
    if _is_phylip(source):
        ids, rows = _split_phylip(source)
    elif delimiter:
        ids, rows = _split_triangle(source, delimiter)
    else:
        return None

    mask = _find_mask(rows)
    if mask is None or len(ids) not in (0, len(rows)):
        raise source.error("its rows form no square or triangle with one name for each item. Check for missing cells.")

    missing = {*cells.MISSING_MARKERS, *(str(marker).lower() for marker in listed(options.get("missing")))}
    texts = ["nan" if cell.lower() in missing else cell for row in rows for cell in row]
    if options.get("decimal", "," if delimiter == ";" and "," in "".join(texts) else ".") == ",":
        texts = [text.translate(str.maketrans(",.", ".,")) for text in texts]
    matrix = np.full(mask.shape, np.nan)
    try:
        matrix[mask] = np.array(texts, float)
    except ValueError as error:
        raise source.error(f"{error}. Correct the cell, or pass --decimal or --missing.") from None
    return ids, np.where(mask, matrix, matrix.T)


def _split_rows(text: str, delimiter: str, max_row_count: int | None = None) -> list[list[str]]:
    """Return the trimmed cells of the non-blank lines. The delimiter " " stands for any run of blanks."""
    lines = list(filter(str.strip, text.split("\n")))[:max_row_count]
    return list(map(Dialect(delimiter).split_line, lines))


def _is_phylip(source: Source) -> bool:
    """Whether the first line is an item count. A triangle's first cell may also be an integer, above more numbers."""
    return bool(_PHYLIP_START.match(source.head)) and not (
        (delimiter := _find_delimiter(source)) and is_numeric_cell(_split_rows(source.head, delimiter, 2)[1][0])
    )


def _has_header(rows: list[list[str]]) -> bool:
    """Whether the first of three or more rows is non-numeric, or its length does not continue the triangle."""
    is_off_triangle = len(rows[1]) - len(rows[0]) != len(rows[2]) - len(rows[1])
    return len(rows[0]) > 1 and (is_off_triangle or not rows[0][0] or not any(map(is_numeric_cell, rows[0])))


def _find_delimiter(source: Source, user_delimiter: str = "") -> str | None:
    """Return the delimiter with which each row has one number more than the previous row, or each one fewer."""
    for delimiter in user_delimiter if len(user_delimiter) == 1 else (*DELIMITERS, " "):
        rows = _split_rows(source.head, delimiter, _SAMPLE_LINE_COUNT)
        body = rows[_has_header(rows) :] if len(rows) > 2 else []
        steps = set(np.diff(list(map(len, body))))
        if steps in ({1}, {-1}) and all(is_numeric_cell(cell) for row in body for cell in row[1:]):
            return delimiter
    return None


def _split_triangle(source: Source, delimiter: str) -> tuple[list[str], list[list[str]]]:
    """Return the ids and each item's cells, for a triangle with an optional header, row names and diagonal."""
    rows = _split_rows(source.text, delimiter)
    header = list(filter(None, rows.pop(0))) if _has_header(rows) else []
    rows = [list(filter(None, row)) for row in rows if any(row)]
    has_row_names = not all(is_numeric_cell(row[0]) for row in rows) or rows[-1][:1] == header[-1:]
    ids = [row.pop(0) for row in rows] if has_row_names else header
    is_lower = len(rows[0]) < len(rows[-1])
    if all(rows) and not _is_diagonal([row[-1] if is_lower else row[0] for row in rows], rows):
        # Without the diagonal, the row that has no cells was omitted.
        if has_row_names:
            ids = header[-len(rows) :][:1] + ids if is_lower else ids + header[-1:]
        rows.insert(0 if is_lower else len(rows), [])

    if len({ids.index(name) - index for index, name in enumerate(header) if name in ids}) > 1:
        raise source.error("the rows of this triangle do not match its header. Check their order and the diagonal.")
    return ids, rows


def _is_diagonal(edge: list[str], rows: list[list[str]]) -> bool:
    """Whether the cells of `edge` are all 0, or are all 1 or 100 and the maximum of `rows`."""
    import pandas as pd

    edge_values, values = (
        pd.to_numeric(pd.Series(texts).str.replace(",", "."), errors="coerce") for texts in (edge, np.concatenate(rows))
    )
    return not edge_values.any() or (values.max() in (1, 100) and (edge_values == values.max()).all())


def _split_phylip(source: Source) -> tuple[list[str], list[list[str]]]:
    """Return the ids and each item's cells. If there are more lines than items, indented numbers continue a row."""
    count_line, *lines = filter(str.strip, source.text.split("\n"))
    if len(lines) > int(count_line):
        lines = re.sub(r"\n[ \t]+(?=-?[\d.])", " ", "\n".join(lines)).split("\n")
    if len(lines) != int(count_line):
        raise source.error(f"its first line announces {int(count_line)} items, but {len(lines)} rows follow.")

    for pattern in _PHYLIP_ROWS:
        names, texts = zip(*(re.findall(pattern, line)[0] for line in lines))
        rows = list(map(str.split, texts))
        if _find_mask(rows) is not None:
            break
    return list(map(str.strip, names)), rows


def _find_mask(rows: list[list[str]]) -> np.ndarray | None:
    """Return the mask of the square or the triangle that has the lengths of `rows`, if there is one."""
    lower = np.tri(len(rows), dtype=bool)
    masks = lower | lower.T, lower, lower.T, ~lower.T, ~lower
    return next((mask for mask in masks if mask.sum(axis=1).tolist() == list(map(len, rows))), None)
