"""Recognises series, chooses their metric and describes their clusters."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from medoidkit.plugin import Default, ItemError, Kind, Result, count, numeric_shapes, take
from medoidkit_plugins.series import tracks, typical
from medoidkit_plugins.series.channels import deviations, imbalance
from medoidkit_plugins.series.frames import is_dated_frame_list
from medoidkit_plugins.series.layout import (
    HOUR_OF_THE_DAY,
    are_periods,
    axes_of,
    channel_names,
    doubtful_shape,
    only_channels_first,
    reading_note,
)
from medoidkit_plugins.series.metric import SeriesMetric
from medoidkit_plugins.series.packing import pack
from medoidkit_plugins.series.plots import as_they_came, plot_series, plot_tracks

_JUDGED = 500  # series whose channels are measured, to decide whether to scale them
_LONGER = 2  # a last axis this many times as long as the one before it is taken for time
_DESCRIBED = 6  # channels


class SeriesKind(Kind):
    name = "series"
    metric = "dtw"
    rank = 30

    def recognises(self, items: Any) -> bool:
        if is_dated_frame_list(items):
            return True
        shapes = numeric_shapes(items)
        return bool(shapes) and all(len(shape) in (1, 2) for shape in shapes)

    def default(self, items: Any, given: Mapping[str, Any]) -> Default:
        may_scale = "scale" not in given and not given.get("z_normalize") and not given.get("geographic")
        if are_periods(items):
            return _for_periods(items, given, may_scale)

        options: dict[str, Any] = {}
        notes = []
        channels_first = given.get("channels_first")
        if "channels_first" not in given and (shape := doubtful_shape(items)):
            channels_first = shape[1] >= _LONGER * shape[0]
            options["channels_first"] = channels_first
            notes.append(reading_note(shape, channels_first))
        if channels_first is None:
            channels_first = only_channels_first(items)

        if may_scale and (clause := _imbalance_in_sample(items, channels_first, given)):
            options["scale"] = "std"
            notes.append(
                f"{clause}, so each channel was divided by its standard deviation, which is now the unit of "
                "distances. To compare them as they are, name the metric dtw."
            )
        return Default(self.metric, options, notes)

    def describe(self, result: Result) -> list[str]:
        medoids = as_they_came(result, result.medoids)
        if result.metric.state.get("samples"):
            return [f"{np.sum(~np.isnan(each))} observations, median {np.nanmedian(each):.3g}" for each in medoids]
        if result.metric.state.get("places"):
            return [_describe_track(steps, result.metric.state) for steps in medoids]
        return [_describe_series(steps, result.items) for steps in medoids]

    def facts(self, result: Result) -> dict[str, list[dict[str, Any]]]:
        return {"error_by_channel": typical.channel_errors(result)} if are_periods(result.items) else {}

    def notes(self, result: Result) -> list[str]:
        notes = []
        if are_periods(result.items) and result.items.rescale and (names := typical.unscalable_channels(result)):
            notes.append(f"No rescaling of these medoids keeps the total of {', '.join(names)}. Raise k.")
        if _grouped_by_level(result):
            notes.append("The series are grouped by their level alone. To group them by shape, set z_normalize=true.")
        return notes

    def plot(self, result: Result, figure: Any) -> bool:
        if result.metric.state.get("places"):
            plot_tracks(result, figure)
        else:
            plot_series(result, figure)
        return True


def _for_periods(items: Any, given: Mapping[str, Any], may_scale: bool) -> Default:
    """The time of day matters in a period, so nothing is warped unless the user gives a radius."""
    metric = "dtw" if "radius" in given else "lockstep"
    notes = [] if "radius" in given else ["Periods are compared step by step. To let them shift, set a radius."]
    if items.shape[2] == 1 or not may_scale:
        return Default(metric, {}, notes)

    notes.append("Each channel was divided by its range, so that all count alike. To undo that, set scale=none.")
    return Default(metric, {"scale": "range"}, notes)


def _imbalance_in_sample(items: Any, channels_first: bool, given: Mapping[str, Any]) -> str | None:
    size = count(items)
    positions = np.random.default_rng(0).choice(size, min(size, _JUDGED), replace=False)
    names = axes_of(items).channels
    try:
        series = pack(take(items, positions), channels_first=channels_first, channel_names=names)
    except ItemError:  # the metric will name the series by its place among all
        return None
    if np.isinf(series.data).any():
        return None

    may_be_tracks = given.get("geographic") is not False and len(names) == series.data.shape[1]
    if may_be_tracks and tracks.track_channels(names, series.data, np.repeat(positions, series.lengths)):
        return None
    return imbalance(deviations(series), names)


def _describe_series(steps: np.ndarray, items: Any) -> str:
    least = np.fmin.reduce(steps)
    greatest = np.fmax.reduce(steps)
    if steps.shape[1] > 1:
        names = channel_names(items, steps.shape[1])
        parts = [f"{name} {_short(low)} to {_short(high)}" for name, low, high in zip(names, least, greatest)]
        if len(parts) > _DESCRIBED:
            parts[_DESCRIBED:] = ["..."]
        return ", ".join(parts) if are_periods(items) else f"{len(steps)} steps: {', '.join(parts)}"

    axes = axes_of(items)
    peak = int(np.nanargmax(steps))
    when = f"step {peak}"
    if axes.times is not None and len(axes.times) == len(steps):
        when = _moment(axes.times[peak], axes.label)

    length = np.ptp(np.flatnonzero(~np.isnan(steps))) + 1
    return f"{length} steps from {_short(least[0])} to {_short(greatest[0])}, peak at {when}"


def _moment(time: np.datetime64 | float, label: str) -> str:
    if isinstance(time, np.datetime64):
        return str(np.datetime_as_string(time, "auto"))
    if label == HOUR_OF_THE_DAY:
        hour, minute = divmod(round(60 * time), 60)
        return f"{hour % 24:02}:{minute:02}"
    return f"{time:.4g} ({label})"


def _short(value: float) -> str:
    return f"{value:.0f}" if 999 < abs(value) < 1e7 else f"{value:.3g}"


def _describe_track(steps: np.ndarray, state: Mapping[str, Any]) -> str:
    places = steps[:, state["places"]]
    places = places[~np.isnan(places).any(axis=1)]
    legs = np.linalg.norm(np.diff(tracks.in_metres(places, state["centre"]), axis=0), axis=1)
    kilometres = tracks.along_the_surface(legs).sum() / 1000
    start, end = (f"({latitude:.4f}, {longitude:.4f})" for latitude, longitude in places[[0, -1]])
    return f"{_short(kilometres)} km from {start} to {end}"


def _grouped_by_level(result: Result) -> bool:
    metric = result.metric
    if not isinstance(metric, SeriesMetric) or metric.z_normalize or metric.state.get("places"):
        return False
    if result.k == 1 or len(result.labels) < 2 * result.k:
        return False

    some = np.arange(0, len(result.labels), -(-len(result.labels) // 2000))
    series = metric.as_compared(take(result.items, some))
    levels = np.add.reduceat(series.data, series.starts) / series.lengths[:, None]
    is_whole = ~np.isnan(levels).any(axis=1)
    if not is_whole.any():
        return False

    shape_variance = np.nanvar(series.data - np.repeat(levels, series.lengths, axis=0), axis=0).sum()
    levels = levels[is_whole]
    labels = result.labels[some][is_whole]
    centres = np.array([steps.mean(axis=0) for steps in metric.as_compared(result.medoids)])
    by_level = np.array([np.square(centres - level).sum(axis=1).argmin() for level in levels])
    return bool(levels.var(axis=0).sum() > 2 * shape_variance and np.mean(by_level == labels) >= 0.9)
