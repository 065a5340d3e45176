"""The axes of a series: which is time, and what a file says of each.

tslearn holds `(time, channel)`, aeon and sktime `(channel, time)`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from medoidkit.plugin import is_frame, is_sparse
from medoidkit_plugins.series.frames import find_channel_columns, is_dated_frame_list

Shape = tuple[int, ...]

HOUR_OF_THE_DAY = "hour of the day"  # the label of the steps of periods that are days


@dataclass(frozen=True, eq=False)
class Axes:
    """What is known of the steps and channels of some series.

    Attributes
    ----------
    channels : sequence of str
        Their names, if they have any.
    times : ndarray or None
        The time of each step, as numbers or dates, if all series share one clock.
    label : str
        What the time axis is called.
    """

    channels: Sequence[str] = ()
    times: np.ndarray | None = None
    label: str = "step"


class TimeFirst(list[np.ndarray]):
    """Series that are known to have the shape `(time, channel)`, as those of a file are."""

    axes = Axes()


class Periods(np.ndarray):
    """Periods of equal length, shaped `(period, step, channel)`. NaN marks the gaps that were too long to fill.

    Attributes
    ----------
    axes : Axes
    peaks : sequence of int
        The periods that are kept for their peaks, by their position in the whole dataset.
    rescale : bool
        Whether the typical periods are to keep each channel's total.
    """

    axes = Axes()
    peaks: Sequence[int] = ()
    rescale = False

    def __array_finalize__(self, source: np.ndarray | None) -> None:
        vars(self).update(getattr(source, "__dict__", {}))

    def __array_wrap__(self, array: np.ndarray, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from periods is a plain array."""
        return array[()] if return_scalar else np.asarray(array)

    def __reduce__(self) -> tuple[Any, ...]:
        return _periods, (np.asarray(self), vars(self))


def _periods(array: np.ndarray, attributes: dict[str, Any]) -> Periods:
    periods = array.view(Periods)
    vars(periods).update(attributes)
    return periods


def are_periods(items: Any) -> bool:
    return isinstance(items, Periods) and items.ndim == 3


def is_time_first(items: Any) -> bool:
    """Whether the items come from a file or have a date column, so that their axis order is known."""
    return isinstance(items, TimeFirst) or are_periods(items) or is_dated_frame_list(items)


def axes_of(items: Any) -> Axes:
    """What a file said of the series. Data frames name their channels too."""
    if is_dated_frame_list(items):
        return Axes(find_channel_columns(items[0]))
    if is_time_first(items):
        return items.axes
    if isinstance(items, list) and is_frame(items[0]):
        return Axes(list(map(str, items[0].columns)))
    return Axes()


def channel_names(items: Any, count: int) -> list[str]:
    names = axes_of(items).channels
    return list(names) if len(names) == count else [f"channel {number}" for number in range(count)]


def only_channels_first(items: Any) -> bool:
    """Whether the shapes make sense as `(channel, time)` alone: they have one row, or differ in their columns."""
    shapes = _shapes(items)
    rows = {shape[0] for shape in shapes}
    return rows == {1} or (len(rows) == 1 and len(shapes) > 1)


def doubtful_shape(items: Any) -> Shape | None:
    """The shape that all series share, if it reads both ways and has more columns than rows, like `(3, 200)`."""
    shapes = _shapes(items)
    if len(shapes) != 1:
        return None
    rows, columns = shapes.pop()
    return (rows, columns) if 1 < rows < columns else None


def reading_note(shape: Shape, channels_first: bool) -> str:
    """Says which reading of a doubtful shape was taken, and how to get the other."""
    channels, steps = shape if channels_first else shape[::-1]
    other = "false" if channels_first else "true"
    return (
        f"Each series has the shape {shape}, and was read as {steps:,} steps of {channels:,} channels. "
        f"For {channels:,} steps of {steps:,} channels, set channels_first={other}."
    )


def _shapes(items: Any) -> set[Shape]:
    """The shapes of the series, if each has two axes whose order is open."""
    if is_time_first(items) or is_frame(items) or is_sparse(items):
        return set()
    if isinstance(items, np.ndarray):
        return {items.shape[1:]} if items.ndim == 3 else set()
    try:
        shapes = set(map(np.shape, items)) if np.ndim(items[0]) == 2 else set()
    except ValueError:  # rows of several lengths, which packing refuses
        return set()
    return shapes if all(len(shape) == 2 for shape in shapes) else set()
