"""Infers the type of a text column from a sample of its cells."""

import re
from collections import Counter
from collections.abc import Sequence

from medoidkit.files.table import cells

_MAX_UNITS = 3  # numbers that are followed by more different words are text, such as addresses
_MAX_LEVELS = 3  # so few different integers beside a word are levels: 2, 3, 4, "more"
_MAX_OUTLIERS = 5  # more different words than this, in over a tenth of the cells, make a column of codes


def infer_text_type(sample: Sequence[str]) -> str:
    """Return "numeric", "date", "duration", "boolean" or "categorical" for a sample without missing values.

    The majority decides. A few words among numbers or dates are an error for the parser to report, and no reason to
    compare the column as text.
    """
    if not sample:
        return "categorical"
    if all(cell.lower() in cells.TRUTHS for cell in sample):
        return "boolean"
    if all(map(cells.is_number, sample)):
        return "numeric"

    quantities = {cell: re.match(cells.QUANTITY, cell, re.ASCII) for cell in set(sample)}
    units = {match["after"] for match in quantities.values() if match}
    accepts_units = len(units - {None}) <= _MAX_UNITS
    cell_types = {cell: _infer_cell_type(cell, accepts_units and bool(match)) for cell, match in quantities.items()}
    majority, count = Counter(map(cell_types.__getitem__, sample)).most_common(1)[0]

    values = [cell for cell, cell_type in cell_types.items() if cell_type == majority]
    outlier_count = len(cell_types) - len(values)
    are_levels = outlier_count and len(values) <= min(_MAX_LEVELS, count - 1) and all(map(str.isdecimal, values))
    are_codes = outlier_count > _MAX_OUTLIERS and count < 0.9 * len(sample)
    # The answers of a form repeat, and are bounds or have several units: "<=50" and ">50", "1 day" and "2 weeks".
    is_repetitive = len(cell_types) <= min(_MAX_OUTLIERS, len(sample) // 2)
    are_bins = majority == "numeric" and is_repetitive and (len(units) > 1 or not all(quantities.values()))
    return "categorical" if count <= len(sample) / 2 or are_levels or are_codes or are_bins else majority


def _infer_cell_type(cell: str, is_quantity: bool) -> str:
    if cells.is_number(cell) or cells.is_approximate_number(cell):
        return "numeric"
    if cells.is_date(cell):
        return "date"
    if cells.is_duration(cell):
        return "duration"
    return "numeric" if is_quantity else "categorical"
