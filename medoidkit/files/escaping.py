"""Reversible escaping against CSV formula injection.

A cell that starts like a formula, after any apostrophes, gets a leading apostrophe, and reading removes exactly one.
Signed numbers and the missing-value markers "-" and "--" are not escaped.
"""

import re
from typing import Any

_FORMULA = r"'*[-=+@\t\r]"
_NUMBER_OR_MISSING = r"[-+][$€£¥]?[.,]?\d[\d.,'’ \u00a0\u202f]*([eE][-+]?\d+)?[ \u00a0]?[$€£¥%]?|--?"
_NEEDS_ESCAPING = re.compile(rf"(?!({_NUMBER_OR_MISSING})\Z){_FORMULA}")


def escaped(cell: str) -> str:
    """Return `cell` with a leading apostrophe if a spreadsheet would evaluate it."""
    return f"'{cell}" if _NEEDS_ESCAPING.match(cell) else cell


def escape_column(column: Any) -> list[Any]:
    """Return the cells of `column` as Python values, with `escaped` applied to each string."""
    cells = column.tolist() if hasattr(column, "tolist") else list(column)
    may_have_formula = re.search("\n" + _FORMULA, "\n" + join_strings(column))  # faster than one match per cell
    return [escaped(cell) if isinstance(cell, str) else cell for cell in cells] if may_have_formula else cells


def join_strings(column: Any) -> str:
    """Return the string cells of `column`, joined by line feeds. A numeric array is not iterated."""
    is_numeric = hasattr(column, "dtype") and column.dtype.kind in "biuf"
    return "" if is_numeric else "\n".join([cell for cell in column if isinstance(cell, str)])


def unescaped(cell: str) -> str:
    """Return the inverse of `escaped`."""
    return cell[1:] if cell.startswith("'") and re.match(_FORMULA, cell) else cell


def unescaped_column(column: Any) -> Any:
    """Return an Arrow string column with `unescaped` applied to each cell."""
    import pyarrow.compute as pc

    has_apostrophes = pc.any(pc.starts_with(column, "'")).as_py()
    return pc.replace_substring_regex(column, f"^'({_FORMULA})", r"\1") if has_apostrophes else column
