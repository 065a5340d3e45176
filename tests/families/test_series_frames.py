"""Series given as a list of frames with a date column."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from tslearn.metrics import cdist_dtw

import medoidkit as mk

ARRAYS = [np.random.default_rng(length).normal(size=(length, 2)) for length in (5, 6, 7, 8)]
CONVERTERS = {
    "pandas": lambda frame: frame,
    "time_zone": lambda frame: frame.assign(date=frame["date"].dt.tz_localize("Europe/Berlin")),
    "date_objects": lambda frame: frame.assign(date=frame["date"].dt.date),
    "iso_text": lambda frame: frame.assign(date=frame["date"].astype(str)),
    "constant_id": lambda frame: frame.assign(store="north"),
    "column_order": lambda frame: frame[["b", "date", "a"]] if len(frame) % 2 else frame,
    "polars": pl.from_pandas,
    "polars_date": lambda frame: pl.from_pandas(frame).with_columns(pl.col("date").cast(pl.Date)),
}


def make_shuffled_frames():
    frames = [pd.DataFrame(array, columns=["a", "b"]) for array in ARRAYS]
    frames = [frame.assign(date=pd.date_range("2024-01-29", periods=len(frame))) for frame in frames]
    return [frame.sample(frac=1, random_state=0) for frame in frames]


@pytest.mark.parametrize("name", CONVERTERS)
def test_frames_are_ordered_by_date_column(name):
    frames = list(map(CONVERTERS[name], make_shuffled_frames()))
    np.testing.assert_allclose(mk.pairwise(frames), cdist_dtw(ARRAYS), atol=1e-6)


@pytest.mark.parametrize("name", CONVERTERS)
def test_saved_model_assigns_dated_frames(name, tmp_path):
    frames = list(map(CONVERTERS[name], make_shuffled_frames()))
    result = mk.cluster(frames, 2)
    result.save(tmp_path / "model")
    expected = cdist_dtw(ARRAYS)[1:, result.medoid_indices]
    np.testing.assert_allclose(mk.load(tmp_path / "model").transform(frames[1:]), expected, atol=1e-6)


def test_description_names_channels():
    assert " steps: a " in mk.cluster(make_shuffled_frames(), 2).descriptions[0]


@pytest.mark.parametrize(
    "corrupt, message",
    [
        (lambda frame: frame.drop(columns="date"), "has 0 date columns"),
        (lambda frame: frame.assign(end=frame["date"]), "has 2 date columns"),
        (lambda frame: frame.rename(columns={"a": "c"}), r"expected \['a', 'b'\]"),
        (lambda frame: frame.assign(note=frame["a"].astype(str)), "non-numeric column 'note'"),
        (lambda frame: frame.assign(date=frame["date"].dt.strftime("%d/%m/%Y")), "non-ISO date"),
        (lambda frame: frame.assign(date=frame["date"].min()), "7 rows for 1 timestamps"),
    ],
)
def test_invalid_frame_is_reported_by_index(corrupt, message):
    frames = make_shuffled_frames()
    frames[2] = corrupt(frames[2])
    with pytest.raises(ValueError, match=f"2 .*{message}"):
        mk.cluster(frames, 2)
