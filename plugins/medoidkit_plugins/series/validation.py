"""Rejects series tables that would otherwise be misread: sentinel values, index columns and ambiguous timestamps."""

from collections.abc import Sequence

import numpy as np

from medoidkit.files.table import Table
from medoidkit_plugins.series.clock import Rows

_NINES = [99.9, 99.99, *(10**digits - fraction for digits in range(3, 8) for fraction in (1, 0.1, 0.01))]
_SENTINELS = np.round([-99, -32_768, -32_767, 32_767, *_NINES, *(-value for value in _NINES)], 2)
_MIN_UNIQUE_KEY_FRACTION = 0.95  # below 1, because a daylight saving change repeats an hour


def reject_sentinels(table: Table, channels: Sequence[str], values: np.ndarray) -> None:
    """Raise if a column of `values` has a conventional missing-value code, such as -999, outside its data range."""
    extremes = np.round([np.fmin.reduce(values), np.fmax.reduce(values)], 2)
    for channel in np.flatnonzero(np.isin(extremes, _SENTINELS).any(axis=0)).tolist():
        column = values[:, channel]
        is_code = np.isin(column.round(2), _SENTINELS)
        regular = column[~is_code & ~np.isnan(column)]
        if not len(regular):
            continue

        distance = np.maximum(regular.min() - column, column - regular.max())
        is_outlier = distance > np.maximum(np.ptp(regular), abs(column) / 2)
        is_only_negative = (column < 0) & (regular.min() >= 0)
        rows = np.flatnonzero(is_code & (is_outlier | is_only_negative))
        if len(rows):
            cell = table.columns[channels[channel]][int(rows[0])].as_py()
            code = cell if isinstance(cell, str) else f"{column[rows[0]].round(2):.12g}"
            raise table.error(
                int(rows[0]),
                f"column {channels[channel]!r} has the value {code}, a common missing-value code, while its other "
                f"values range from {regular.min():g} to {regular.max():g}. Pass --missing {code} to treat it as "
                "missing, or --no-check-sentinels if it is a measurement.",
            )


def reject_index_column(table: Table, channels: Sequence[str], values: np.ndarray) -> None:
    """Raise if the first channel is an unnamed first column of row numbers, as pandas and R write by default."""
    is_unnamed = table.header is not None and table.header[0] in ("", "Unnamed: 0")
    if is_unnamed and channels[0] == table.names[0] and len(values) > 2 and (np.diff(values[:, 0]) == 1).all():
        raise table.source.error(
            "column 1 has no name and contains row numbers. Pass --ignore 1, or name the value columns with --value."
        )


def reject_key_columns(table: Table, rows: Rows, time_columns: Sequence[str], candidates: Sequence[str]) -> None:
    """Raise if a column in `candidates` enumerates the rows that share a timestamp, as an hour or a series id does."""
    import pandas as pd

    time_codes, unique_times = pd.factorize(rows.stamps.values)
    step_codes, _ = pd.factorize(rows.groups.astype(np.int64) * len(unique_times) + time_codes)
    rows_per_step = np.bincount(step_codes)
    if len(rows_per_step) < 2:
        return

    for name in candidates:
        codes, unique_values = pd.factorize(np.array(table.texts(name), object))
        if len(unique_values) > rows_per_step.max():
            continue
        if len(pd.unique(step_codes * len(unique_values) + codes)) < _MIN_UNIQUE_KEY_FRACTION * len(table):
            continue

        first, second = (name, time_columns[0]) if table.type_of(name) == "date" else (time_columns[0], name)
        time_hint = f"If it is part of the timestamp, pass --time {first} --time {second}. "
        raise table.source.error(
            f"most timestamps occur more than once, and column {name!r} distinguishes their rows. "
            f"{time_hint if len(time_columns) == 1 else ''}If the rows hold several series, name their --id. "
            f"To average the rows, pass --ignore {name}."
        )


def reject_unordered_labels(table: Table, rows: Rows, name: str) -> None:
    """Raise if the row order cannot be the time order of column `name`, whose labels are not full dates."""
    labels = table.texts(name)
    row_order = np.argsort(rows.groups, kind="stable")
    is_same_series = np.diff(rows.groups[row_order]) == 0
    # The timestamp of a label is the index of its first row in the series, so it decreases where a label recurs.
    recurring_rows = row_order[1:][is_same_series & (np.diff(rows.stamps.values[row_order]) < 0)]
    if len(recurring_rows):
        row = int(recurring_rows.min())
        raise table.error(
            row,
            f"the time {labels[row]!r} in column {name!r} recurs after other times, and is not a full date. "
            "Pass a column of full dates or step numbers as --time. If the rows hold several series, name their --id.",
        )

    words = list(dict.fromkeys(labels))
    if len(words) >= 5 and words == sorted(words) and all(word.isalpha() and len(word) > 2 for word in words):
        raise table.source.error(
            f"the times in column {name!r} are sorted alphabetically ({', '.join(words[:3])}), so their order is "
            "unknown. Pass a column of full dates or step numbers as --time."
        )
