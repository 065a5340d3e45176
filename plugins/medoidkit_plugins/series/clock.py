"""Finds the regular clock behind the times of some rows, and lays their values out by it.

A *tick* numbers the steps of that clock, so that an absent row leaves a gap and shifts nothing.
"""

from dataclasses import dataclass, replace

import numpy as np

from medoidkit_plugins.series.steps import DAY, HOUR, Stamps

WEEK = 7 * DAY
FIRST_MONDAY = 4 * DAY  # of 1970

# These are judgements, not measurements.
_JUDGED_ROWS = 500_000  # about so many, in whole series, show the step
_JITTER = 0.1  # of a step
_ON_TIME = 0.95  # the share of intervals that must be a whole number of steps
_FILLED = 0.5  # the share of its ticks that a clock must find rows for
_COARSE = HOUR / 4  # steps this long, within one day, make a daily curve and no separate recordings
_SHORTEST_MONTH = 28 * DAY


@dataclass(frozen=True)
class Rows:
    """The rows of a table: the series, the time and the values of each, and the names of the series."""

    groups: np.ndarray
    stamps: Stamps
    values: np.ndarray
    names: list[str]

    def each(self, extreme: np.ufunc, of: np.ndarray) -> np.ndarray:
        """For each series, the `np.minimum` or `np.maximum` of its rows' numbers."""
        found = np.empty(len(self.names), of.dtype)
        found[self.groups] = of
        extreme.at(found, self.groups, of)
        return found


@dataclass(frozen=True)
class Clock:
    """Regular times: `stamps` that lie a whole number of steps apart."""

    stamps: Stamps
    step: float

    def ticks(self, origin: float | np.ndarray) -> np.ndarray:
        """For each row, the number of steps since the origin."""
        steps = self.stamps.values - origin
        steps /= self.step
        steps += 0.5
        return np.floor(steps, out=steps).astype(np.int64)


def find_clock(rows: Rows, on_time: float = _ON_TIME) -> Clock | None:
    """The clock of the rows, if their times are regular."""
    stamps = rows.stamps
    if stamps.scale in ("order", "label"):
        return None
    starts, intervals = _intervals(rows)
    if not len(intervals):
        return None

    step = float(np.quantile(intervals, 0.5, method="lower"))
    if stamps.scale == "date" and step >= _SHORTEST_MONTH and (intervals % WEEK).any():
        months = stamps.shown(stamps.values).astype("M8[M]").astype(float)
        in_months = replace(rows, stamps=Stamps(months, "month"))
        months_tell_apart = len(_intervals(in_months)[1]) == len(intervals)
        return find_clock(in_months, on_time) if months_tell_apart else None

    counts = np.maximum(np.rint(intervals / step), 1)
    is_on_time = abs(intervals / step - counts) <= _JITTER
    if is_on_time.mean() < on_time:
        return None
    if stamps.scale == "number" and step == 1 and _carry_over(starts + intervals, counts):
        return None
    return Clock(stamps, float(intervals[is_on_time].sum() / counts[is_on_time].sum()))


def _intervals(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """In some of the series: each distinct time but the last, and how long it is until the next."""
    stride = min(-(-len(rows.groups) // _JUDGED_ROWS), len(rows.names))
    judged = rows.groups % stride == 0
    groups = rows.groups[judged]
    times = rows.stamps.values[judged]

    order = np.lexsort((times, groups))
    intervals = np.diff(times[order])
    counts = (intervals > 0) & (np.diff(groups[order]) == 0)
    return times[order][:-1][counts], intervals[counts]


def _carry_over(ends: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the numbers skip only to the next hundred, as 959, 1000 and 202352, 202401 do. Those are no gaps."""
    after_skips = ends[counts > 1]
    return len(after_skips) > 0 and bool((after_skips % 100 <= 1).all()) and counts.max() > 40


def series_ticks(rows: Rows) -> tuple[np.ndarray, Stamps | None]:
    """The tick of each row. If the series share one clock, also the rows' times by it; else each starts at tick 0."""
    clock = find_clock(rows)
    if clock is None:
        return ranks(rows), None

    stamps = clock.stamps
    if stamps.instants is not None and clock.step < HOUR and np.ptp(stamps.instants) < DAY - 4 * HOUR:
        stamps = Stamps(stamps.instants, "date")  # a short recording runs on through a change of the clocks
        clock = replace(clock, stamps=stamps)

    own_start = rows.each(np.minimum, stamps.values)
    own_end = rows.each(np.maximum, stamps.values)
    if stamps.scale == "date" and not _overlap(own_start, own_end) and (own_start // DAY == own_end // DAY).all():
        return series_ticks(replace(rows, stamps=Stamps(stamps.values % DAY, "duration")))  # by the time of day

    late = np.rint((own_start - own_start.min()) / clock.step).astype(np.int64)
    ticks = clock.ticks(own_start[rows.groups]) + late[rows.groups]
    if stamps.scale == "date":
        ticks = _while_open(ticks, clock.step, own_start.min())

    first = rows.each(np.minimum, ticks)
    last = rows.each(np.maximum, ticks)
    if len(ticks) < _FILLED * (last - first + 1).sum():
        return ranks(rows), None
    is_daily_curve = stamps.scale in ("date", "duration") and clock.step >= _COARSE and np.ptp(stamps.values) < DAY
    if is_daily_curve or _overlap(first, last):
        return ticks - first.min(), stamps
    return ticks - first[rows.groups], None


def _overlap(first: np.ndarray, last: np.ndarray) -> bool:
    """Whether most series cover half of the time that all cover together. Separate recordings do not."""
    return bool(np.median(last - first) >= (last.max() - first.min()) / 2)


def _while_open(ticks: np.ndarray, step: float, start: float) -> np.ndarray:
    """Count only the weekdays and the times of day that ever have a row: a market's weekend is no gap."""
    per_day = round(DAY / step)
    if not np.isclose(per_day * step, DAY) or per_day > len(ticks):
        return ticks

    since_monday = ticks + int((start - FIRST_MONDAY) % WEEK / step + _JITTER)
    days, slots = np.divmod(since_monday, per_day)
    weeks, weekdays = np.divmod(days, 7)
    has_slot = np.bincount(slots, minlength=per_day) > 0
    has_weekday = np.bincount(weekdays, minlength=7) > 0

    # What is absent once or twice is a gap.
    if np.ptp(days) < 2:
        has_slot[:] = True
    if np.ptp(days) < 14:
        has_weekday[:5] = True
        has_weekday[5:] = has_weekday[5:].any()

    open_days = weeks * has_weekday.sum() + np.cumsum(has_weekday)[weekdays]
    return open_days * has_slot.sum() + np.cumsum(has_slot)[slots]


def ranks(rows: Rows) -> np.ndarray:
    """For each row, how many distinct times of its series come before it."""
    times = rows.stamps.values if rows.stamps.instants is None else rows.stamps.instants
    order = np.lexsort((times, rows.groups))
    found = np.empty(len(times), np.int64)
    found[order] = np.cumsum(np.diff(times[order], prepend=np.nan) != 0)
    return found - rows.each(np.minimum, found)[rows.groups]


def averaged(cells: np.ndarray, values: np.ndarray, size: int) -> tuple[np.ndarray, int]:
    """The mean of the rows in each of so many cells, or NaN; and how many rows repeat an earlier one's cell."""
    is_shared = (np.bincount(cells, minlength=size) > 1)[cells]
    means = np.full((size, values.shape[1]), np.nan)
    means[cells] = values

    shared, places = np.unique(cells[is_shared], return_inverse=True)
    for channel, column in enumerate(values[is_shared].T):
        counts = np.bincount(places, ~np.isnan(column))
        means[shared, channel] = np.bincount(places, np.nan_to_num(column)) / np.where(counts > 0, counts, np.nan)
    return means, len(places) - len(shared)


def in_readable_units(seconds: np.ndarray) -> tuple[np.ndarray, str]:
    """Lengths of time in the largest unit of which the longest holds a few, and that unit."""
    for unit, length in ("days", DAY), ("hours", HOUR), ("minutes", 60):
        if seconds.max() >= 3 * length:
            return seconds / length, unit
    return seconds, "seconds"
