"""Columns from cells that carry their own types: those of workbooks, JSON, Parquet and data frames."""

import datetime
import re
from collections.abc import Sequence

from medoidkit.files.table.columns import Column, build_string_column, format_cell
from medoidkit.files.table.libraries import pa

_DECIMAL_COMMA = re.compile(r"\d,(\d\d?|\d{4,})\D*$|\d\.\d{3},\d")


def build_column(cells: Sequence[object]) -> Column:
    """A column of Python values, in which None is missing. Values without a common Arrow type become text."""
    cell_types = set(map(type, cells)) - {type(None)}
    if cell_types in ({datetime.date, datetime.datetime}, {datetime.time, datetime.timedelta}):
        cells = list(map(_promote_temporal, cells))
    elif len(cell_types) > 1 and cell_types != {int, float}:
        return format_mixed_cells(cells)

    try:
        return normalize_strings(pa.chunked_array([pa.array(cells, from_pandas=True)]))
    except (pa.ArrowException, OverflowError, UnicodeError):  # uneven lists, huge integers, lone surrogates
        return format_mixed_cells(cells)


def normalize_strings(column: Column) -> Column:
    """Cast Arrow's other string types, and its null type, to `string`."""
    return column.cast(pa.string()) if column.type in (pa.large_string(), pa.string_view(), pa.null()) else column


def format_mixed_cells(cells: Sequence[object]) -> Column:
    """A string column in which each float parses back to its value.

    Floats take the decimal mark of the text cells. Three decimals get a fourth, since "1.234" could be thousands.
    """
    mark = "," if any(isinstance(cell, str) and _DECIMAL_COMMA.search(cell) for cell in cells) else "."
    texts = []
    for cell in cells:
        text = format_cell(cell).encode(errors="replace").decode()
        if isinstance(cell, float):
            text = re.sub(r"(\.\d{3})$", r"\g<1>0", text).replace(".", mark)
        texts.append(text)
    return build_string_column(texts)


def _promote_temporal(cell: object) -> object:
    """Workbooks return a timestamp at midnight as a date, and a duration under a day as a time."""
    if type(cell) is datetime.date:
        return datetime.datetime.combine(cell, datetime.time())
    if isinstance(cell, datetime.time):
        return datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    return cell
