"""Column tests and column options that matrices and pair lists share."""

from collections.abc import Mapping
from typing import Any

from medoidkit.files.table import Schema, Table, cells, listed

Options = Mapping[str, Any]

_SAMPLE_CELL_COUNT = 200


def sample_cells(table: Table, name: str) -> list[str]:
    """Return the first cells of column `name` as text, without missing values."""
    sample = map(str, table.columns[name][:_SAMPLE_CELL_COUNT].drop_null().to_pylist())
    return [cell for cell in sample if not cells.is_missing(cell)]


def is_numeric_cell(cell: str) -> bool:
    """Whether `cell` is a number, infinity or a missing value."""
    return cells.is_number(cell) or cells.is_missing(cell) or cell.lower() in ("inf", "infinity")


def has_integers(table: Table, name: str) -> bool:
    """Whether the sampled cells of column `name` are all non-negative integers."""
    return set(map(str.isdecimal, sample_cells(table, name))) == {True}


def has_labels(table: Table, name: str) -> bool:
    """Whether column `name` is mostly non-numeric, or has digits that are typed as text, such as "007"."""
    sample = sample_cells(table, name)
    is_text = 2 * sum(map(is_numeric_cell, sample)) < len(sample)
    return is_text or (has_integers(table, name) and table.type_of(name) == "categorical")


def has_zero_diagonal(table: Table) -> bool:
    """Whether the table, apart from at most one id column, is a square of numbers with a zero diagonal."""
    names = [name for name in table.names if name not in table.index][-len(table) :]
    diagonal = (str(table.columns[name][row].as_py() or "") for row, name in enumerate(names))
    is_square = len(table) >= 3 and len(table.names) - len(table) in (0, 1)
    return is_square and not any(cell.strip("0.,") for cell in diagonal) and not has_labels(table, names[0])


def find_option_columns(table: Table, options: Options) -> dict[str, str]:
    """Map each column that `id`, `weight` or `ignore` names to that option.

    A new file for a saved model needs only distances, so it may lack these columns.
    """
    is_new_file = Schema.of(options).columns is not None
    known_references = {name.casefold() for name in table.names} | set(map(str, range(1, len(table.names) + 1)))
    return {
        table.find(reference): option
        for option in ("ignore", "weight", "id")
        for reference in listed(options.get(option))
        if not is_new_file or str(reference).strip().casefold() in known_references
    }


def get_option_column(option_columns: Mapping[str, str], option: str) -> str | None:
    """Return the column that `option` names in the result of `find_option_columns`."""
    return next((name for name in option_columns if option_columns[name] == option), None)
