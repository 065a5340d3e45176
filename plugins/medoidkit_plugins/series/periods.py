"""Cuts series into periods, such as days, which become the items."""

import datetime
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from medoidkit.plugin import InputError, Ragged, Source, require
from medoidkit_plugins.series.clock import (
    FIRST_MONDAY,
    WEEK,
    Clock,
    Rows,
    averaged,
    find_clock,
    in_readable_units,
    ranks,
)
from medoidkit_plugins.series.gaps import Gappy, interpolate
from medoidkit_plugins.series.layout import HOUR_OF_THE_DAY, Axes, Periods
from medoidkit_plugins.series.steps import DAY, HOUR, Stamps
from medoidkit_plugins.series.typical_year import restore_source_years

_UNITS = {
    "s|secs?|seconds?": 1,
    "min|minutes?": 60,
    "h|hours?|hourly": HOUR,
    "d|days?|daily": DAY,
    "w|weeks?|weekly": WEEK,
}

# These are judgements, not measurements.
_ON_TIME = 0.75  # of the intervals. A period needs a clock, so stray rows go to the nearest step
_STEP_TOLERANCE = 0.01  # relative
_CELLS_A_ROW = 50  # periods that are emptier than this, and large too, are refused before they fill the memory
_FEW_CELLS = 10_000_000
_SHOWN = 3  # periods that a note names


@dataclass(frozen=True)
class Cut:
    """Where a file was cut. A saved model keeps it, so that each step of a new period means the same time.

    Attributes
    ----------
    step, origin : float
        The length of a step, and the time of some period's first step, in the unit of the stamps.
    steps : int
        In a period.
    closed : list of int
        Those among them that never have a row, such as weekends, and are left out.
    """

    step: float
    origin: float
    steps: int
    closed: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Cutting:
    """The periods of a table. `item_of_row` is -1 for a row that is in none.

    `excluded_peaks` maps a channel to its maximum among the excluded periods, and the id of that period.
    """

    items: Periods
    ids: list[str]
    item_of_row: np.ndarray
    repeats: int
    notes: list[str]
    cut: dict[str, Any]
    excluded_peaks: dict[str, tuple[float, str]]


def cut_periods(rows: Rows, channels: Sequence[str], source: Source, options: Mapping[str, Any]) -> Cutting:
    """Cut each series as the option `period` says, or as a saved model did."""
    import pandas as pd

    earlier = options.get("layout", {}).get("series", {}).get("cut")
    clock, cut = _clock_and_cut(rows, options["period"], earlier and Cut(**earlier), source)

    # Only periods that have a row take up room.
    number, cells = np.divmod(clock.ticks(cut.origin), cut.steps)
    first = int(number.min())
    span = int(np.ptp(number)) + 1
    number += rows.groups * np.int64(span) - first
    item_of_row, keys = pd.factorize(number, sort=True)
    del number  # each of these takes eight bytes a row
    if len(keys) * cut.steps > max(_FEW_CELLS, _CELLS_A_ROW * len(cells)):
        raise source.error(f"periods of {cut.steps:,} steps would be nearly all gaps. Choose a shorter --period.")

    if not earlier and len(keys) > 2:
        cut = replace(cut, closed=np.flatnonzero(np.bincount(cells, minlength=cut.steps) == 0).tolist())
    cells += item_of_row * cut.steps
    item_of_row = item_of_row.astype(np.int32)
    means, repeats = averaged(cells, rows.values, len(keys) * cut.steps)
    del cells

    notes = []
    values = means.reshape(len(keys), cut.steps, -1)
    if cut.closed:
        values = np.delete(values, cut.closed, axis=1)
        notes.append(f"{len(cut.closed):,} steps of each period, for which the fitted file has no rows, are left out")

    groups, numbers = np.divmod(keys, span)
    ids = _ids(rows, groups, _format_starts(clock, cut, numbers + first, groups))
    stays = _worth_keeping(values, keys, groups, ids, notes)
    stays &= ~_sparse(values, stays, ids, notes, source, options)
    if not stays.any():
        raise source.error(f"it holds no whole period of {cut.steps:,} steps. Choose a shorter --period.")

    excluded_peaks = _find_channel_peaks(values[~stays], ids[~stays], channels)
    _bridge_short_gaps(values, keys + groups, stays, notes)
    items = (values if stays.all() else values[stays]).view(Periods)
    items.axes = Axes(channels, *_time_axis(clock, cut))
    positions = np.where(stays, np.cumsum(stays) - 1, -1).astype(np.int32)
    return Cutting(items, ids[stays].tolist(), positions[item_of_row], repeats, notes, asdict(cut), excluded_peaks)


def _find_channel_peaks(values: np.ndarray, ids: np.ndarray, channels: Sequence[str]) -> dict[str, tuple[float, str]]:
    """Map each channel that has a value to its maximum and the id of the period that contains it."""
    return {
        name: (float(np.nanmax(maxima)), ids[np.nanargmax(maxima)])
        for name, maxima in zip(channels, np.fmax.reduce(values, axis=1).T)
        if not np.isnan(maxima).all()
    }


def normalize_period(period: object) -> object:
    """Convert a timedelta to text such as "90s", which a model file can store. Other values pass through."""
    if isinstance(period, np.timedelta64 | datetime.timedelta):
        import pandas as pd

        return f"{np.format_float_positional(pd.Timedelta(period).total_seconds(), trim='-')}s"
    return period


def _parse_period(period: object) -> tuple[float, int | None]:
    """Return the count and the seconds per unit. The unit is None for a number of steps."""
    match = re.fullmatch(r"(\d+\.\d+|\d*) ?([a-z]*)", str(period).strip().lower())
    if match and float(match[1] or 1) > 0:
        if match[1].isdecimal() and match[2] in ("", "steps"):
            return int(match[1]), None
        for pattern, seconds in _UNITS.items():
            if re.fullmatch(pattern, match[2]):
                return float(match[1] or 1), seconds
    raise InputError(f"--period takes day, week, a length such as 90s, 6h or 2D, or a number of steps; not {period!r}.")


def _clock_and_cut(rows: Rows, period: object, earlier: Cut | None, source: Source) -> tuple[Clock, Cut]:
    count, unit = _parse_period(period)
    clock = find_clock(rows, _ON_TIME)
    if unit and (clock is None or clock.stamps.scale not in ("date", "duration")):
        problem = "not regular" if clock is None else "no dates with days"
        raise source.error(f"its times are {problem}, so they cannot be cut by {period}. Give --period in steps.")

    if clock is None:
        clock = Clock(Stamps(ranks(rows).astype(float), "order"), 1.0)
    if earlier:
        if not np.isclose(clock.step, earlier.step, rtol=_STEP_TOLERANCE, atol=0):
            ratio = clock.step / earlier.step
            raise source.error(f"its steps are {ratio:.3g} times as long as the model's. Resample it.")
        return replace(clock, step=earlier.step), earlier

    start = float(clock.stamps.values.min())
    if unit is None:
        return clock, Cut(clock.step, start, int(count))

    length = count * unit
    steps = round(length / clock.step)
    if not np.isclose(steps * clock.step, length, rtol=_STEP_TOLERANCE):
        raise source.error(f"its steps of {clock.step:g} s do not add up to the period {period}. Choose another.")
    clock = replace(clock, step=length / steps)
    return clock, Cut(clock.step, _origin(clock, length), steps)


def _origin(clock: Clock, length: float) -> float:
    """The first step after midnight, and for weeks on a Monday, unless that would cost a whole period.

    A year that is stamped from 23:30 or 01:00 is whole as it stands: its stamps mark the middle or end of each hour.
    """
    start = float(clock.stamps.values.min())
    end = float(clock.stamps.values.max()) + clock.step

    def at_or_after(boundary: float) -> float:
        phase = round((start - boundary) / clock.step, 1) % 1  # tenths, so that jitter does not count
        return boundary + phase * clock.step

    def whole_periods(origin: float) -> int:
        slack = clock.step / 2
        return int((end + slack - origin) // length - np.ceil((start - slack - origin) / length))

    midnight = round(start / DAY) * DAY
    choices = [at_or_after(midnight if length <= DAY else np.ceil(start / DAY) * DAY)]
    if length % WEEK == 0:
        choices.insert(0, at_or_after(FIRST_MONDAY))
    if abs(start - midnight) <= HOUR:
        choices.append(start)
    return float(max(choices, key=whole_periods))


def _format_starts(clock: Clock, cut: Cut, period_numbers: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the start time of each period as text."""
    start_times = restore_source_years(clock.stamps, cut.origin + period_numbers * cut.steps * cut.step, groups)
    unique_times, inverse = np.unique(start_times, return_inverse=True)
    starts = clock.stamps.shown(unique_times)
    if clock.stamps.scale == "date":
        unit = next(unit for unit in ("D", "m", "s", "ms") if (starts.astype(f"M8[{unit}]") == starts).all())
        texts = [text.replace("T", " ") for text in starts.astype(f"M8[{unit}]").astype(str).tolist()]
    elif clock.stamps.scale == "month":
        texts = starts.astype(str).tolist()
    else:
        texts = [f"{start:.15g}" for start in starts]
    return np.array(texts, object)[inverse]


def _ids(rows: Rows, groups: np.ndarray, starts: np.ndarray) -> np.ndarray:
    if rows.names == [""]:
        return starts
    return (np.array(rows.names, object) + "/")[groups] + starts


def _worth_keeping(
    values: np.ndarray, keys: np.ndarray, groups: np.ndarray, ids: np.ndarray, notes: list[str]
) -> np.ndarray:
    """All but the empty periods, and those at the ends of a series that it covers no more than half of."""
    is_known = ~np.isnan(values).all(axis=2)
    stays = is_known.any(axis=1)
    filled = np.flatnonzero(stays)
    changes = np.diff(groups[filled], prepend=-1, append=-1) != 0
    first = filled[changes[:-1]]
    last = filled[changes[1:]]

    empty = int((keys[last] - keys[first] + 1).sum()) - len(filled)
    if empty:
        notes.append(f"periods without any value are left out, and have no weight: {empty:,}")

    outside = np.zeros(len(values), np.intp)
    outside[first] += is_known[first].argmax(axis=1)
    outside[last] += is_known[last, ::-1].argmax(axis=1)
    is_stub = 2 * outside >= values.shape[1]
    is_ragged = (outside > 0) & ~is_stub
    if is_stub.any():
        notes.append(f"incomplete first or last periods that are half missing are left out: {_named(ids[is_stub])}")
    if is_ragged.any():
        notes.append(f"incomplete first or last periods are assigned, but are no medoids: {_named(ids[is_ragged])}")
    return stays & ~is_stub


def _sparse(
    values: np.ndarray, stays: np.ndarray, ids: np.ndarray, notes: list[str], source: Source, options: Mapping[str, Any]
) -> np.ndarray:
    """The periods that are nearly all gaps, if the user lets them be left out."""
    is_sparse = _judged(values).nearly_empty & stays
    if is_sparse.any():
        named = _named(ids[is_sparse])
        if not options.get("skip_sparse"):
            raise source.error(f"a period is nearly all gaps: {named}. Fill it in, or leave it out with --skip-sparse.")
        notes.append(f"periods that are nearly all gaps are left out, and have no weight: {named}")
    return is_sparse


def _bridge_short_gaps(values: np.ndarray, keys: np.ndarray, stays: np.ndarray, notes: list[str]) -> None:
    """In place, and across the border of two periods whose `keys` follow each other."""
    periods = _judged(values)
    is_short = stays & ~periods.unfit & (periods.missing > 0)
    if not is_short.any():
        return

    steps = values.shape[1]
    begins = np.flatnonzero(np.diff(keys, prepend=-2) != 1)
    stretches = Ragged.split(periods.data, np.diff(begins, append=len(keys)) * steps)
    interpolate(stretches, np.repeat(is_short, steps), ends=False)
    values[:] = periods.data.reshape(values.shape)

    filled = int(periods.missing[is_short].sum() - np.isnan(values[is_short]).sum())
    if filled:
        notes.append(f"values interpolated in short gaps: {filled:,}")


def _judged(values: np.ndarray) -> Gappy:
    count, steps, channels = values.shape
    return Gappy.of(Ragged.split(values.reshape(-1, channels), np.full(count, steps)))


def _named(ids: np.ndarray) -> str:
    shown = ", ".join(ids[:_SHOWN])
    return shown if len(ids) <= _SHOWN else f"{shown} and {len(ids) - _SHOWN:,} more"


def _time_axis(clock: Clock, cut: Cut) -> tuple[np.ndarray, str]:
    """The time of each step within a period, and its name."""
    steps = np.delete(np.arange(cut.steps), cut.closed)
    if clock.stamps.scale not in ("date", "duration"):
        return steps, "step"
    if np.isclose(cut.steps * cut.step, DAY):
        start = (cut.origin + HOUR) % DAY - HOUR  # 23:30 counts as half an hour before the day
        return (start + steps * cut.step) / HOUR, HOUR_OF_THE_DAY

    times, unit = in_readable_units(steps * cut.step)
    return times, f"{unit} into the period"


def find_peak_periods(
    items: Periods, names: Sequence[str], excluded_peaks: Sequence[Mapping[str, tuple[float, str]]]
) -> list[int]:
    """Return the indices of the periods that contain the maximum of each channel in `names`.

    `excluded_peaks` has the `Cutting.excluded_peaks` of each input file. A maximum in an excluded period is an error.
    """
    channels = list(items.axes.channels)
    period_indices = set()
    for name in names:
        require(name in channels, f"--keep-peak needs a column that is compared, which {name!r} is not.")
        values = np.asarray(items)[:, :, channels.index(name)]
        peak, period_id = max((peaks[name] for peaks in excluded_peaks if name in peaks), default=(-np.inf, ""))
        require(
            peak <= np.fmax.reduce(values, axis=None),
            f"--keep-peak {name}: the maximum, {peak:g}, is in period {period_id}, which has too many missing values "
            "to be a medoid. Complete that period, or remove its rows to keep the next highest peak.",
        )
        period_indices.add(int(np.nanargmax(values)) // values.shape[1])
    return sorted(period_indices)
