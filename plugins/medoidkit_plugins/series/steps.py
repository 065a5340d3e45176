"""The time of each row of a table. Times are parsed, or the file's order stands: an order is never invented."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from medoidkit.files.table import Table

_MONTH_FIRST = re.compile(r"(?P<month>0?[1-9]|1[0-2])\.?(?P<year>(1[6-9]|2[01])\d\d)")
_MONTH_LAST = re.compile(r"(?P<year>(1[6-9]|2[01])\d\d)[-./](?P<month>0?[1-9]|1[0-2])")
_SEASON = re.compile(r"\d{4}[-/]\d\d")
_YEAR_LAST = re.compile(r"[0-3]?\d[0-3]\d(19|20)\d\d")
_NUMBERED = re.compile(r"(\D*)(\d+)(\D*)")
_LARGEST_WHOLE = 2**53  # up to here a float holds every whole number
HOUR = 3600  # seconds
DAY = 24 * HOUR


@dataclass(frozen=True)
class Stamps:
    """The time of each row.

    Attributes
    ----------
    values : ndarray of float
        Rows of one series with the same time have the same value.
    scale : {"date", "duration", "month", "number", "order", "label"}
        What they count: seconds since 1970 by the clock on the wall, seconds, months since 1970, or the file's own
        unit. Under "order" they only sort the rows. Under "label" they are the row index of a label's first occurrence.
    instants : ndarray of float, or None
        For dates with zones, the seconds in UTC.
    month_offsets : ndarray of shape (series, 12), or None
        For a typical meteorological year, the seconds that were added to the timestamps of each calendar month.
    """

    values: np.ndarray
    scale: Literal["date", "duration", "month", "number", "order", "label"]
    instants: np.ndarray | None = None
    month_offsets: np.ndarray | None = None

    def shown(self, values: np.ndarray) -> np.ndarray:
        """Such values as dates, if they stand for dates."""
        if self.scale == "date":
            return np.rint(values * 1e3).astype(np.int64).astype("M8[ms]")
        if self.scale == "month":
            return np.rint(values).astype(np.int64).astype("M8[M]")
        return values


def read_stamps(table: Table, name: str, groups: np.ndarray) -> Stamps:
    """The times in a column. `groups` gives the series of each row."""
    import pandas as pd
    import pyarrow as pa

    column = table.columns[name]
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return _dates(table, name)

    codes, distinct = pd.factorize(column.to_pandas().replace("", None))
    _require_times(table, name, codes < 0)

    labels = [] if distinct.dtype.kind in "mM" else list(map(str, distinct))
    months = _months(labels)
    if months is not None:
        return Stamps(months[codes], "month")

    kind = table.type_of(name)
    if kind == "duration":
        seconds = table.durations(name) / np.timedelta64(1, "s")
        _require_times(table, name, np.isnan(seconds))
        return Stamps(_past_midnight(seconds, groups), "duration")
    if kind in ("numeric", "date", "ordinal") and not _only_look_ordered(labels):
        if kind == "date":
            return _dates(table, name)
        times = pd.Series(table.convert({name: kind})[name])
        _require_times(table, name, times.isna().to_numpy())
        if kind == "numeric" and times.abs().max() < _LARGEST_WHOLE:
            return Stamps(times.to_numpy(float), "number")
        return Stamps(pd.factorize(times, sort=True)[0].astype(float), "order")

    numbers = _label_numbers(labels)
    if numbers is not None and not _wraps_round(numbers[codes], groups):
        return Stamps(numbers[codes], "number")

    return Stamps(_first_rows(codes, groups).astype(float), "label")


def read_date_and_hour(table: Table, date_name: str, hour_name: str, saved_shift: float) -> tuple[Stamps, float]:
    """Combine a date column with a column of hours or times of day. Also return the seconds subtracted from each.

    Hours that include 24 but not 0 label the end of each interval, and are shifted to its start. `saved_shift`
    applies if the column has neither value.
    """
    import pandas as pd

    if table.type_of(date_name) == "date":
        dates = _dates(table, date_name).values
    else:
        compact_dates = pd.to_datetime(table.texts(date_name), format="%Y%m%d", errors="coerce")
        dates = (compact_dates - pd.Timestamp(0)).total_seconds().to_numpy()
    is_invalid = dates % DAY != 0
    if is_invalid.any():
        problem = "is not a date without a time of day. Pass the date column as the first --time"
        raise table.cell_error(date_name, int(is_invalid.argmax()), problem)

    if table.type_of(hour_name) == "duration":
        seconds = table.durations(hour_name) / np.timedelta64(1, "s")
    else:
        seconds = table.numbers([hour_name])[:, 0] * HOUR
    _require_times(table, hour_name, np.isnan(seconds))
    is_invalid = (seconds < 0) | (seconds > DAY)
    if is_invalid.any():
        problem = "is not an hour from 0 to 24. The second --time column must hold hours or times such as 13:30"
        raise table.cell_error(hour_name, int(is_invalid.argmax()), problem)

    shift = saved_shift if seconds.min() >= saved_shift else 0.0
    if seconds.max() == DAY and seconds.min() > 0:
        shift = float(np.diff(np.unique(seconds), prepend=0).min())
    return Stamps(dates + seconds - shift, "date"), shift


def _dates(table: Table, name: str) -> Stamps:
    times = table.times(name)
    _require_times(table, name, np.isnat(times.instants))

    def seconds(moments: np.ndarray) -> np.ndarray:
        return moments.astype("M8[us]", copy=False).view(np.int64) / 1e6

    return Stamps(seconds(times.local), "date", None if times.offsets is None else seconds(times.instants))


def _require_times(table: Table, name: str, is_missing: np.ndarray) -> None:
    if is_missing.any():
        raise table.error(int(is_missing.argmax()), f"the time in column {name!r} is missing. Fill it in.")


def _months(labels: list[str]) -> np.ndarray | None:
    """Months that look like decimals: 11.2020, or 2020.9 before 2020.10. Parts of a year have no ".10" to ".12"."""
    for pattern in _MONTH_FIRST, _MONTH_LAST:
        if not labels or not all(map(pattern.fullmatch, labels)):
            continue
        matches = filter(None, map(pattern.fullmatch, labels))
        return np.array([12.0 * (int(match["year"]) - 1970) + int(match["month"]) - 1 for match in matches])
    return None


def _only_look_ordered(labels: list[str]) -> bool:
    """Whether these are times such as "Jan 30", "30.01", "30012020" or "1999/00", which pass for other values."""
    if not labels:
        return False
    if all(map(_SEASON.fullmatch, labels)) or all(map(_YEAR_LAST.fullmatch, labels)):
        return True
    if all(re.fullmatch(r"[A-Za-z]{3,9}\.? (0?[1-9]|[12]\d|3[01])", label) for label in labels):
        return True
    are_days = all(re.fullmatch(r"(0[1-9]|[12]\d|3[01])\.(0[1-9]|1[0-2])\.?", label) for label in labels)
    return are_days and any(label[0] == "0" or label[-1] == "." for label in labels)


def _label_numbers(labels: list[str]) -> np.ndarray | None:
    """The numbers in labels that differ in one number only, such as "week 9" and "week 12"."""
    matches = [match for match in map(_NUMBERED.fullmatch, labels) if match]
    if len(matches) < len(labels) or not any(match[1] or match[3] for match in matches):
        return None
    if len({(match[1], match[3]) for match in matches}) > 1:
        return None
    return np.array([float(match[2]) for match in matches])


def _steps(values: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows group by group, and the step to each from the one before it in its group."""
    rows = np.argsort(groups, kind="stable")
    steps = np.diff(values[rows], prepend=values[rows[0]])
    steps[np.diff(groups[rows], prepend=-1) != 0] = 0
    return rows, steps


def _wraps_round(numbers: np.ndarray, groups: np.ndarray) -> bool:
    """Whether the file counts up in ones, and falls back only from the top to the start, as weeks 51, 52, 1, 2 do."""
    _, steps = _steps(numbers, groups)
    falls = steps[steps < 0]
    return len(falls) > 0 and bool((falls == -np.ptp(numbers)).all()) and steps.max() == 1 and np.ptp(numbers) > 2


def _past_midnight(seconds: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Times of day that run on through midnight count on, if no step is then longer than half a day."""
    rows, steps = _steps(seconds, groups)
    if seconds.max() > DAY or (steps % DAY >= DAY / 2).any():
        return seconds

    counted_on = seconds.copy()
    counted_on[rows] += DAY * np.cumsum(steps < 0)
    return counted_on


def _first_rows(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each row, the first of its group with the same label."""
    _, first, inverse = np.unique(
        groups.astype(np.int64) * (codes.max() + 1) + codes, return_index=True, return_inverse=True
    )
    return first[inverse]
