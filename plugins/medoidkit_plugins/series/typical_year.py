"""Typical meteorological years, in which each month comes from a different source year."""

from dataclasses import replace

import numpy as np

from medoidkit_plugins.series.steps import DAY, Stamps

# Both reference years start on a Monday, so weekly periods start on 1 January.
_COMMON_YEAR = np.datetime64("2001-01")
_LEAP_YEAR = np.datetime64("1996-01")
_MIN_ROWS_PER_MONTH = 20
_MIN_SOURCE_YEARS = 3  # required only if the row order is not evidence


def merge_typical_year(stamps: Stamps, groups: np.ndarray) -> Stamps:
    """Move all months into one reference year if every series is a typical year; otherwise return `stamps`.

    `groups` is the series index of each row.
    """
    if stamps.scale != "date":
        return stamps

    month_offsets = []
    row_offsets = np.zeros(len(groups))
    for group in range(groups.max() + 1):
        is_in_group = groups == group
        seconds = stamps.values[is_in_group]
        # Where timestamps label the end of an interval, midnight belongs to the previous month.
        offsets = _find_offsets(seconds) or _find_offsets(seconds - 1)
        if offsets is None:
            return stamps
        month_offsets.append(offsets[0])
        row_offsets[is_in_group] = offsets[1]

    instants = None if stamps.instants is None else stamps.instants + row_offsets
    return replace(stamps, values=stamps.values + row_offsets, instants=instants, month_offsets=np.array(month_offsets))


def restore_source_years(stamps: Stamps, seconds: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Invert `merge_typical_year` for the timestamps `seconds` of the series `groups`."""
    if stamps.month_offsets is None:
        return seconds
    return seconds - stamps.month_offsets[groups, _convert_to_months(seconds) % 12]


def _find_offsets(seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the offsets to the reference year per calendar month and per row, or None for an ordinary series."""
    import pandas as pd

    months = pd.unique(_convert_to_months(pd.unique(np.floor(seconds / DAY)) * DAY))
    is_contiguous = np.ptp(months) < len(months)
    if is_contiguous or len(set(months % 12)) < len(months) or len(seconds) < _MIN_ROWS_PER_MONTH * len(months):
        return None

    row_months = _convert_to_months(seconds)
    is_february = row_months % 12 == 1
    days_into_february = (seconds[is_february] - _convert_to_seconds(row_months[is_february])) // DAY
    reference_year = (_LEAP_YEAR if (days_into_february == 28).any() else _COMMON_YEAR).astype(np.int64)
    month_offsets = np.zeros(12)
    month_offsets[months % 12] = _convert_to_seconds(reference_year + months % 12) - _convert_to_seconds(months)
    row_offsets = month_offsets[row_months % 12]

    is_in_calendar_order = (np.diff(seconds + row_offsets) >= 0).all() and (np.diff(months) < 0).any()
    is_full_year = len(months) == 12 and len(set(months // 12)) >= _MIN_SOURCE_YEARS
    return (month_offsets, row_offsets) if is_in_calendar_order or is_full_year else None


def _convert_to_months(seconds: np.ndarray) -> np.ndarray:
    """Convert seconds since 1970 to months since 1970."""
    return np.floor(seconds).astype(np.int64).astype("M8[s]").astype("M8[M]").astype(np.int64)


def _convert_to_seconds(months: np.ndarray) -> np.ndarray:
    return months.astype("M8[M]").astype("M8[s]").astype(np.int64)
