"""Series given as a list of pandas or polars frames, each with a date column."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np

from medoidkit.files.table import cells
from medoidkit.plugin import ItemError, is_frame
from medoidkit_plugins.series.clock import averaged


def is_dated_frame_list(items: Any) -> bool:
    """Whether `items` is a list whose first element is a frame with a date column."""
    return isinstance(items, list) and len(items) > 0 and is_frame(items[0]) and bool(_find_date_columns(items[0]))


def find_channel_columns(frame: Any) -> list[str]:
    """Return the names of the numeric columns of `frame`."""
    return [name for name, values in _get_columns(frame).items() if _convert_to_floats(values) is not None]


def convert_dated_frames(frames: Sequence[Any], channel_names: Sequence[str] = ()) -> list[np.ndarray]:
    """Return a `(time, channel)` array for each frame, sorted by its date column.

    Channels are matched by name. `channel_names` defaults to the numeric columns of the first frame.
    """
    channel_names = channel_names or find_channel_columns(frames[0])
    return [_convert_frame(frame, index, channel_names) for index, frame in enumerate(frames)]


def _convert_frame(frame: Any, index: int, channel_names: Sequence[str]) -> np.ndarray:
    date_names = _find_date_columns(frame) if is_frame(frame) else []
    if len(date_names) != 1:
        raise ItemError(index, f"has {len(date_names)} date columns {date_names}. Each series needs exactly one.")

    columns = _get_columns(frame)
    timestamps = _parse_dates(columns.pop(date_names[0]), date_names[0], index)
    channels = {name: _convert_to_floats(values) for name, values in columns.items()}
    for name, values in channels.items():
        # A constant text column is the id of the series, as `groupby` leaves it.
        if values is None and len(set(map(str, columns[name]))) > 1:
            raise ItemError(index, f"has the non-numeric column {name!r}. Drop it, or convert it to numbers.")
    numeric = {name: values for name, values in channels.items() if values is not None}
    if not numeric or numeric.keys() != set(channel_names):
        expected = list(channel_names) or "at least one"
        raise ItemError(index, f"has the numeric columns {list(numeric)}; expected {expected}.")

    unique_timestamps, step_indices = np.unique(timestamps, return_inverse=True)
    if 2 * len(unique_timestamps) <= len(timestamps):
        problem = f"has {len(timestamps):,} rows for {len(unique_timestamps):,} timestamps in {date_names[0]!r}"
        raise ItemError(index, f"{problem}. Add the time of day to that column, or aggregate the rows.")
    rows = np.column_stack([numeric[name] for name in channel_names])
    return averaged(step_indices, rows, len(unique_timestamps))[0]


def _get_columns(frame: Any) -> dict[str, np.ndarray]:
    return {str(name): frame[name].to_numpy() for name in frame.columns}


def _find_date_columns(frame: Any) -> list[str]:
    return [name for name, values in _get_columns(frame).items() if _has_dates(values)]


def _has_dates(values: np.ndarray) -> bool:
    if values.dtype.kind not in "OU":
        return values.dtype.kind == "M"
    first = next((value for value in values.flat if isinstance(value, str | datetime.date)), "")
    return isinstance(first, datetime.date) or cells.is_date(first)


def _convert_to_floats(values: np.ndarray) -> np.ndarray | None:
    """Return None for a column of dates or text."""
    if values.dtype.kind in "biuf":
        return values.astype(float)
    if values.dtype.kind != "O" or any(isinstance(value, str | datetime.date) for value in values):
        return None

    import pandas as pd

    try:
        return np.where(pd.isna(values), np.nan, values).astype(float)
    except (TypeError, ValueError):
        return None


def _parse_dates(values: np.ndarray, name: str, index: int) -> np.ndarray:
    if values.dtype.kind != "M":
        import pandas as pd

        values = pd.to_datetime(values, utc=True, format="ISO8601", errors="coerce").tz_localize(None).to_numpy()
    if np.isnat(values).any():
        problem = f"has a missing or non-ISO date in row {np.isnat(values).argmax()} of column {name!r}"
        raise ItemError(index, f"{problem}. Fill it in, or convert the column to a datetime type.")
    return values
