"""Recognizes a last row of totals: it has a label such as "Total", and the sum of some column."""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from medoidkit.errors import InputError
from medoidkit.files.table import cells
from medoidkit.files.table.columns import format_cell
from medoidkit.files.table.table import Table

_LABEL = re.compile(
    r"(((grand|sub) ?)?totals?|sum|summe|gesamt(summe|ergebnis)?|insgesamt|total général|somme|totaal|totale|suma|summa"
    r"|razem|итого|всего|合計|合计|总计)[: ]*",
    re.IGNORECASE,
)
_TOLERANCE = 0.005  # relative; the cells may show fewer digits than were summed
_MIN_ROWS = 3  # with the totals; below a single record, a sum is no evidence


def find_total_columns(table: Table) -> list[str]:
    """The columns that have a number in the last row, if its only word is a label such as "Total"."""
    row = {name: format_cell(column[-1].as_py()) for name, column in table.columns.items()} if len(table) else {}
    label, *others = list(filter(None, row.values())) or [""]
    if any(cells.is_word(cell) and not re.search(r"\d", cell) for cell in others):
        return []
    if not _LABEL.fullmatch(label) or label in (table.header or ()) or table.stored.container not in ("csv", "excel"):
        return []
    return [name for name, cell in row.items() if re.search(r"\d", cell) and not cells.is_date(cell)]


def sum_columns(table: Table, names: list[str]) -> dict[str, np.ndarray]:
    """For each of these columns that is numeric: the sum of all its rows, and its last value."""
    sums = {}
    for name in names:
        with contextlib.suppress(InputError):
            values = np.nan_to_num(_parse_summands(replace(table, notes=[]), name))
            sums[name] = np.array([values.sum(), values[-1:].sum()])
    return sums


def _parse_summands(table: Table, name: str) -> np.ndarray:
    """Parse a column, or if its decimal mark is ambiguous, parse it with the other numeric columns."""
    with contextlib.suppress(InputError):
        return table.numbers([name])[:, 0]
    return table.numbers([name, *(other for other in table.names if table.type_of(other) == "numeric")])[:, 0]


def has_totals(sums: Mapping[str, np.ndarray], row_count: int) -> bool:
    """Whether the last value of some column is the sum of its other values, given the result of `sum_columns`."""
    matches = (last != 0 and abs(total - 2 * last) <= _TOLERANCE * abs(last) for total, last in sums.values())
    return row_count >= _MIN_ROWS and any(matches)


def drop_last_row(table: Table) -> Table:
    records = table.take(np.arange(len(table) - 1))
    notes = [*table.notes, "skipped the last row, which holds the column totals"]
    return replace(records, iterate_lines=table.iterate_lines, notes=notes)
