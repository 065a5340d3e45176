"""A table in memory gives what the same table gives from a file."""

import csv
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import medoidkit as mk

ROW_COUNT = 24
CELLS = {
    "integer": lambda row: str(row * 7 % 13),
    "blank": lambda row: " " if row % 9 == 4 else f"{row * 5 % 11}.5",
    "marker": lambda row: "?" if row % 7 == 3 else str(row % 5),
    "money": lambda row: f"${row % 6 + 1},{row % 4}00.50",
    "label": lambda row: ["red", "Blue", "blue ", "RED", "green"][row % 5],
    "boolean": lambda row: ["yes", "no", "No"][row % 3],
    "iso_date": lambda row: f"2024-0{row % 9 + 1}-1{row % 4}",
    "date": lambda row: f"{row % 11 + 13}/0{row % 3 + 1}/2021",
    "duration": lambda row: f"{row % 3}:{row % 6}0:00",
    "name": lambda row: f"name{row}",
}


def build_frame(*column_types):
    return pd.DataFrame({name: list(map(CELLS[name], range(ROW_COUNT))) for name in column_types})


def read_as_file(frame, directory, **options):
    frame.to_csv(directory / "table.csv", index=False)
    return mk.read(directory / "table.csv", **options)


def convert_to_rows(frame):
    return list(csv.reader(io.StringIO(frame.to_csv(index=False))))


CONTAINERS = {
    "pandas": lambda frame: frame,
    "objects": lambda frame: frame.astype(object),
    "polars": pl.from_pandas,
    "dicts": lambda frame: frame.to_dict("records"),
    "array": lambda frame: frame.to_numpy(str),
    "csv.reader": convert_to_rows,
    "read": mk.read,
}


@settings(max_examples=40)
@given(
    column_types=st.lists(st.sampled_from(list(CELLS)[1:]), min_size=1, max_size=4, unique=True),
    container=st.sampled_from(list(CONTAINERS)),
)
def test_a_table_in_memory_equals_its_csv_file(tmp_path_factory, column_types, container):
    frame = build_frame("integer", *column_types)
    dataset = read_as_file(frame, tmp_path_factory.mktemp("frame"))
    np.testing.assert_allclose(mk.pairwise(CONTAINERS[container](frame)), mk.pairwise(dataset), atol=1e-12)


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_saved_model_parses_new_rows_as_the_fitted_ones(tmp_path, container):
    frame = build_frame("name", "blank", "label", "date", "money")
    result = mk.cluster(CONTAINERS[container](frame), 3)
    assert result.labels.tolist() == mk.cluster(read_as_file(frame, tmp_path), 3).labels.tolist()

    result.save(tmp_path / "model.medoidkit")
    new_rows = frame[5:9] if container == "read" else CONTAINERS[container](frame[5:9])
    labels, distances = mk.load(tmp_path / "model.medoidkit").assign(new_rows)
    assert labels.tolist() == result.labels[5:9].tolist()
    np.testing.assert_allclose(distances, result.distances[5:9])


def test_new_rows_from_csv_reader_need_no_header():
    rows = convert_to_rows(build_frame("blank", "label"))
    result = mk.cluster(rows, 3)
    assert result.predict(rows[1:4]).tolist() == result.labels[:3].tolist()


def test_medoids_and_profile_of_a_frame_with_text():
    frame = build_frame("name", "blank", "label")
    result = mk.cluster(frame, 2)
    pd.testing.assert_frame_equal(result.medoids, frame.iloc[result.medoid_indices])
    assert result.profile().loc["blank", "all"] == pytest.approx(pd.to_numeric(frame["blank"], errors="coerce").mean())


def test_a_named_metric_compares_the_text_itself():
    assert mk.pairwise(pd.DataFrame({"x": ["1", "2", "9"]}), metric="gower")[0].tolist() == [0, 1, 1]


def test_a_word_among_numbers_is_an_error_that_names_the_python_option():
    with pytest.raises(mk.InputError, match=r"row 3: .*'oops'.*medoidkit\.read"):
        mk.cluster(pd.DataFrame({"x": ["1", "2", "oops", "4", "7"], "y": [1, 1, 2, 2, 3]}), 2)


def test_a_frame_of_one_text_column_is_strings():
    frame = pd.DataFrame({"id": range(6), "name": ["cat", "cart", "cut", "horse", "house", "mouse"]}, index=[*"abcdef"])
    result = mk.cluster(frame, 2)
    assert result.medoids == ["cat", "house"]
    assert result.to_frame().index.equals(frame.index)
    assert result.predict(pd.DataFrame({"name": ["moose"]})).tolist() == result.predict(["moose"]).tolist() == [1]


@pytest.mark.parametrize("metric", [None, "cosine"])
@pytest.mark.parametrize("container", [list, pd.Series, np.array])
def test_printed_vectors_are_vectors(container, metric):
    vectors = np.random.default_rng(0).normal(size=(20, 8))
    texts = container([json.dumps(vector) for vector in vectors.tolist()])
    result = mk.cluster(texts, 3, metric=metric)
    assert result.cost == pytest.approx(mk.cluster(vectors, 3, metric=metric).cost)
    assert result.predict(texts[:5]).tolist() == result.predict(vectors[:5]).tolist()


def test_token_lists_stay_sequences():
    assert mk.cluster([["a", "b"], ["a", "c"], ["d", "e"]], 2).metric.name == "levenshtein"


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas])
def test_read_takes_the_options_of_a_file(tmp_path, convert):
    frame = build_frame("name", "integer", "marker", "label", "date")
    options = {"id": "name", "weight": "integer", "ignore": "date", "missing": "green"}
    dataset, expected = mk.read(convert(frame), **options), read_as_file(frame, tmp_path, **options)
    pd.testing.assert_frame_equal(dataset.items, expected.items)
    assert dataset.ids == expected.ids
    assert dataset.weights.tolist() == expected.weights.tolist()


def test_read_keeps_the_index():
    frame = build_frame("integer", "label").sort_values("integer")
    result = mk.cluster(mk.read(frame), 2)
    assert result.to_frame().index.equals(frame.index)
    assert result.medoid_ids == [str(frame.index[index]) for index in result.medoid_indices]


def test_read_cuts_periods_from_a_datetime_index():
    times = pd.date_range("2024-01-01", periods=72, freq="h", name="time")
    dataset = mk.read(pd.DataFrame({"load": np.arange(72.0)}, times), time="time", period="day")
    assert np.asarray(dataset.items).reshape(3, 24).tolist() == np.arange(72).reshape(3, 24).tolist()


def test_read_makes_series_from_a_shuffled_long_frame():
    frame = pd.DataFrame({"meter": [*"aabb"], "step": [1, 2, 1, 2], "value": [5.0, 6, 7, 9]}).iloc[[1, 3, 0, 2]]
    assert [series.tolist() for series in mk.read(frame, id="meter", time="step").items] == [[5, 6], [7, 9]]


def test_a_dask_frame_is_parsed_on_its_partitions():
    import dask.dataframe as dd

    frame = pd.concat([build_frame("blank", "label", "date")] * 40, ignore_index=True)
    result = mk.cluster(dd.from_pandas(frame, npartitions=3), 3, memory="100kB")
    np.testing.assert_allclose(result.distances, mk.pairwise(frame)[:, result.medoid_indices].min(axis=1))
