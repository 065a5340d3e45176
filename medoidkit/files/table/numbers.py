"""Numbers from text. Arrow parses them, once units and thousands separators are removed."""

import numpy as np

from medoidkit.files.table import cells
from medoidkit.files.table.columns import CellError, Column, encode_column, find_first_row
from medoidkit.files.table.libraries import pa, pc

_PATTERN_BY_MARK = {
    ".": r"^[-+]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][-+]?\d+)?$",
    ",": r"^[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][-+]?\d+)?$",
}
_AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_DECORATION = r"[^-+\d.,eE]|-$"
_PROBE_ROWS = 500  # cast first, because Arrow is slow to fail on a long column


def parse_plain_numbers(column: Column) -> np.ndarray | None:
    """The numbers, or None unless all are written as programs write them."""
    try:
        column[:_PROBE_ROWS].cast(pa.float64())
        return column.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def find_non_numbers(column: Column) -> np.ndarray:
    """The rows that are not numbers. A word after a minority of the numbers is a flag, and not a unit."""
    is_other = pc.invert(pc.match_substring_regex(column, cells.NUMBER)).fill_null(False)
    if 2 * pc.sum(is_other, min_count=0).as_py() >= len(column) - column.null_count:
        is_other = pc.invert(pc.match_substring_regex(column, cells.QUANTITY)).fill_null(False)
    return np.flatnonzero(is_other.to_numpy())


def extract_amounts(column: Column) -> tuple[Column, str, str]:
    """Return the signed digits, the unit (a word) and the currency or percent sign. A column may have one of each."""
    unit = ""
    if find_first_row(column, cells.NUMBER, matches=False) is not None:
        before, column, attached, after = pc.extract_regex(column, cells.QUANTITY).flatten()
        units = pc.binary_join_element_wise(before, attached, after, "")
        singular = pc.replace_substring_regex(units, "^(.{2,})s$", r"\1")
        unit = _require_one_unit(pc.if_else(pc.equal(units, ""), None, singular), "unit")
    if find_first_row(column, _DECORATION) is None:
        return column, unit, ""

    (symbols,) = pc.extract_regex(column, f"(?P<symbol>{cells.CURRENCY}|%)").flatten()
    symbol = _require_one_unit(symbols, "currency or percent sign")
    if symbol == "%" and (row := find_first_row(column, r"%|^[-+0.,]+$", matches=False)) is not None:
        raise CellError(row, "has no percent sign, and other cells have one. Write all as percentages or as fractions")

    column = pc.replace_substring_regex(column, rf"{cells.CURRENCY}|{cells.SPACE}|[%'’)]", "")
    column = pc.replace_substring_regex(column, "[−(]", "-")
    return pc.replace_substring_regex(column, "^-?(.*)-$", r"-\1"), unit, symbol


def _require_one_unit(units: Column, noun: str) -> str:
    codes, unique = encode_column(units)
    if len(unique) > 1:
        problem = f"has another {noun} than the {unique[0]!r} above it. Convert it, or --ignore the column"
        raise CellError(int(np.argmax(codes == 1)), problem)
    return "".join(unique)


def find_valid_marks(digits: Column) -> list[str]:
    """The decimal marks under which every cell is a number."""
    return [mark for mark, valid in _PATTERN_BY_MARK.items() if find_first_row(digits, valid, matches=False) is None]


def parse_digits(digits: Column, valid_marks: list[str], file_mark: str | None) -> np.ndarray:
    """Parse by the column's only valid decimal mark, or else by `file_mark`."""
    if not valid_marks:
        row = find_first_row(digits, _PATTERN_BY_MARK[file_mark or "."], matches=False)
        raise CellError(row or 0, "has another decimal mark than the other numbers. Correct it, or check --decimal")

    mark = valid_marks[0] if len(valid_marks) == 1 else file_mark
    if mark is None and (row := find_first_row(digits, _AMBIGUOUS)) is not None:
        # A point and three digits in every cell is a program's fixed format.
        is_fixed_format = "." in digits[row].as_py() and find_first_row(digits, _AMBIGUOUS, matches=False) is None
        if not is_fixed_format:
            raise CellError(row, "may have a decimal mark or a thousands separator. Pass --decimal . or --decimal ,")

    digits = pc.replace_substring(digits, "." if mark == "," else ",", "")
    return pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
