"""Tests whether a row is a header, by how it differs from the rows below it."""

import re

import numpy as np

from medoidkit.files.table import cells
from medoidkit.files.table.libraries import pd
from medoidkit.files.table.rows import Row, find_value_columns

_YEAR = re.compile(r"(1[89]|20)\d\d|2100")
_KEY_COLUMN_NAME = re.compile(
    r"(.*[\W_])?(id|name|label|code|sample|gene|country|region|date|time|year|wavelength|subject|patient|station|item)s?",
    re.IGNORECASE,
)


def is_header(top: Row, body: list[Row]) -> bool | None:
    """Whether `top` names the columns of `body`; None if the evidence fits both readings.

    Where all is text, the row is a header unless one of its cells recurs in its column.
    """
    if has_words_above_values(top, body):
        return True
    if value_columns := find_value_columns(body):
        return _are_values_labels(top, body, value_columns)

    recurs_below = any(cell and cell in column for cell, column in zip(top, zip(*body)))
    return not recurs_below and not any(map(cells.is_value, top))


def has_words_above_values(top: Row, body: list[Row]) -> bool:
    return any(cells.is_word(top[index]) for index in find_value_columns(body))


def is_unit_row(row: Row, body: list[Row]) -> bool:
    """Whether the row has words above value columns, and nothing else."""
    filled = [index for index, cell in enumerate(row) if cell == "-" or not cells.is_missing(cell)]
    value_columns = find_value_columns(body)
    are_units = [index in value_columns and (row[index] == "-" or cells.is_word(row[index])) for index in filled]
    return len(row) > 1 and bool(filled) and all(are_units)


def _are_values_labels(top: Row, body: list[Row], value_columns: dict[int, list[str]]) -> bool | None:
    """Dates, years, wavelengths and the row numbers of a matrix can name columns too."""
    columns = {index: column for index, column in value_columns.items() if not cells.is_missing(top[index])}
    if any(cells.is_number(top[index]) != cells.is_number(column[0]) for index, column in columns.items()):
        return True

    first_column = [row[0] for row in body]
    if _KEY_COLUMN_NAME.fullmatch(top[0]) and top[0] not in first_column:
        return True
    if not top[0] and all(top[1:]) and top[1 : len(body) + 1] == first_column[: len(top) - 1]:
        return True

    labels = [top[index] for index in columns if cells.is_number(top[index])]
    below = [column for index, column in columns.items() if cells.is_number(top[index])]
    steps = np.diff(_parse_roughly(labels))
    if not labels or not ((steps > 0).all() or (steps < 0).all()):
        return False

    values = [cell for column in below for cell in column]
    if all(map(_YEAR.fullmatch, labels)) and not all(map(_YEAR.fullmatch, values)):
        are_four_digits = all(len(cell) == 4 and cell.isdecimal() for cell in values)
        return True if len(labels) > 1 and not are_four_digits else None

    if len(labels) > 1 and all(map(str.isdecimal, labels)):
        are_fractions = np.mean([not cell.isdecimal() for cell in values]) > 0.9
        is_counter = int(labels[0]) <= 1 and (steps == 1).all()
        if (is_counter and (not top[0] or are_fractions or len(labels) > 4)) or (len(labels) > 2 and are_fractions):
            return True
    return len(labels) > 2 and len(body) > 1 and all(map(_is_outlier, labels, below))


def _parse_roughly(texts: list[str]) -> np.ndarray:
    """Numbers with either decimal mark, and NaN for any other spelling."""
    return np.asarray(pd.to_numeric([text.replace(",", ".") for text in texts], errors="coerce"), float)


def _is_outlier(label: str, column: list[str]) -> bool:
    """Whether the label is farther from every number of the column than twice their range."""
    values = _parse_roughly(column)
    values = values[~np.isnan(values)]
    return len(values) > 0 and bool(np.abs(values - _parse_roughly([label])).min() > 2 * np.ptp(values))
