"""Checks series and packs them as `(time, channel)` float64 steps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from medoidkit.plugin import ItemError, KindError, Ragged, is_frame, is_sparse
from medoidkit_plugins.series.frames import convert_dated_frames, is_dated_frame_list
from medoidkit_plugins.series.gaps import Gappy
from medoidkit_plugins.series.layout import is_time_first


def pack(
    items: Any, channels: int | None = None, channels_first: bool = False, channel_names: Sequence[str] = ()
) -> Ragged:
    """Return a concatenated copy of the series, NaN included. `channel_names` orders the columns of dated frames."""
    channels_first = channels_first and not is_time_first(items)
    if is_dated_frame_list(items):
        items = convert_dated_frames(items, channel_names)
    items = items.to_numpy() if is_frame(items) else items
    whole = isinstance(items, np.ndarray) and items.ndim > 1
    if is_sparse(items) or not len(items):
        raise KindError("series of numbers")
    arrays = list(_as_steps([items] if whole else items, 3 if whole else 2, channels_first))

    channels = channels or arrays[0].shape[-1]
    for position, array in enumerate(arrays):
        if array.shape[-1] == channels:
            continue
        if channels == 1 and array.shape[-2] == 1:  # one channel reads the same either way round
            arrays[position] = array.swapaxes(-1, -2)
            continue
        shape = "(channel, time)" if channels_first else "(time, channel)"
        raise ItemError(position, f"has {array.shape[-1]} channels, not {channels}. Series have the shape {shape}.")

    if whole:
        steps = np.array(arrays[0], order="C")
        return Ragged.split(steps.reshape(-1, channels), np.full(len(steps), steps.shape[1]))
    series = Ragged.join(arrays)
    return replace(series, data=np.ascontiguousarray(series.data))


def _as_steps(items: Any, dimensions: int, channels_first: bool) -> Iterator[np.ndarray]:
    """Each array with time and then channel as its last two axes."""
    for item in items:
        try:
            array = np.asarray(item, float)
        except (TypeError, ValueError):
            raise KindError("series of numbers") from None

        if array.ndim == dimensions - 1:
            array = array[..., None]
        elif array.ndim == dimensions and channels_first:
            array = array.swapaxes(-1, -2)
        if array.ndim != dimensions or not array.shape[-1]:
            raise KindError("series of numbers, each of shape (time,) or (time, channel)")
        yield array


def checked(series: Ragged) -> Gappy:
    """The series with their gaps judged. One that is empty, infinite or nearly all gaps is an error."""
    if not series.lengths.all():
        raise ItemError(int(series.lengths.argmin()), "is an empty series. Remove it.")
    refuse_steps(series, np.isinf(series.data).any(axis=1), "an infinite value", "Mend it.")

    gappy = Gappy.of(series)
    if gappy.nearly_empty.any():
        position = int(gappy.nearly_empty.argmax())
        share = gappy.missing[position] / (gappy.lengths[position] * gappy.data.shape[1])
        raise ItemError(position, f"is nearly all gaps: {share:.0%} of its values are missing. Remove it.")
    return gappy


def refuse_steps(series: Ragged, is_bad: np.ndarray, what: str, cure: str) -> None:
    """Raise for the first bad step, if there is one."""
    if is_bad.any():
        step = int(is_bad.argmax())
        position = int(np.searchsorted(series.starts, step, "right")) - 1
        raise ItemError(position, f"is a series with {what} at step {step - series.starts[position]}. {cure}")
