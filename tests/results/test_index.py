"""Results are aligned with the pandas index of the input."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import medoidkit as mk

REINDEXERS = {
    "default": lambda frame: frame,
    "sorted": lambda frame: frame.sort_values("x"),
    "filtered": lambda frame: frame[frame.index % 4 > 0],
    "duplicated": lambda frame: frame.set_axis(frame.index // 2),
    "named": lambda frame: frame.rename_axis("customer"),
    "strings": lambda frame: frame.set_axis([f"row{number}" for number in frame.index[::-1]]),
    "dates": lambda frame: frame.set_axis(pd.date_range("2024-01-01", periods=len(frame))),
    "multi_index": lambda frame: frame.set_axis(pd.MultiIndex.from_arrays([frame.index % 2, frame.index // 2])),
}
INPUT_BUILDERS = {
    "numeric_frame": lambda frame: (frame[["x"]], {}),
    "mixed_frame": lambda frame: (frame, {}),
    "numeric_series": lambda frame: (frame["x"], {}),
    "string_series": lambda frame: (frame["group"], {}),
    "distance_matrix": lambda frame: (
        pd.DataFrame(mk.pairwise(frame["x"]), frame.index, [f"c{i}" for i in range(len(frame))]),
        {"metric": "precomputed"},
    ),
}


def generate_frame(row_count=24):
    groups = np.arange(row_count) % 3
    noise = np.random.default_rng(0).normal(size=row_count)
    return pd.DataFrame({"x": 50 * groups + noise, "group": np.array(["north", "west", "southeast"])[groups]})


@pytest.mark.parametrize("build_input", INPUT_BUILDERS.values(), ids=INPUT_BUILDERS)
@pytest.mark.parametrize("reindex", REINDEXERS.values(), ids=REINDEXERS)
def test_results_align_with_the_index(reindex, build_input):
    frame = reindex(generate_frame())
    items, options = build_input(frame)
    assignments = mk.cluster(items, 3, **options).to_frame()
    pd.testing.assert_index_equal(assignments.index, frame.index)
    assert frame.assign(cluster=assignments["cluster"]).groupby("cluster")["group"].nunique().tolist() == [1, 1, 1]


@pytest.mark.parametrize("name", ["sorted", "filtered", "strings", "dates", "multi_index"])
def test_medoid_id_is_a_label_of_the_index(name):
    frame = REINDEXERS[name](generate_frame())
    assignments = mk.cluster(frame, 3).to_frame()
    assert assignments["id"].tolist() == frame.index.tolist()
    assert frame.loc[assignments["medoid_id"].tolist(), "group"].tolist() == frame["group"].tolist()


@pytest.mark.parametrize(
    "index, expected_ids",
    [
        (None, ["0", "1", "2"]),
        ([7, 3, 5], ["7", "3", "5"]),
        (["a", "b", "c"], ["a", "b", "c"]),
        (pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]), ["a:1", "a:2", "b:1"]),
    ],
)
def test_the_index_gives_the_ids(tmp_path, index, expected_ids):
    result = mk.cluster(pd.Series([0.0, 1.0, 2.0], index), 1)
    result.save(tmp_path / "model")
    assert result.ids == expected_ids
    assert mk.load(tmp_path / "model").medoid_ids == [expected_ids[1]]


def test_the_index_of_the_candidates_gives_the_medoid_ids():
    candidates = pd.DataFrame({"x": [100.0, 25.0, 0.0, 50.0]}, index=["far", "unused", "near", "middle"])
    assignments = mk.cluster(generate_frame()[["x"]], 3, candidates=candidates).to_frame()
    assert assignments["medoid_id"].tolist() == ["near", "middle", "far"] * 8


def test_an_outlier_has_no_medoid_id():
    assignments = mk.cluster(pd.Series([0, 1, 2, 90], [10, 20, 30, 40]), 1, max_distance=5).to_frame()
    assert assignments["medoid_id"].fillna(-1).tolist() == [20, 20, 20, -1]


def test_choose_k_and_pickling_preserve_the_index():
    frame = generate_frame().sort_values("x")
    result = pickle.loads(pickle.dumps(mk.choose_k(frame, range(2, 4)).results[3]))
    pd.testing.assert_index_equal(result.to_frame().index, frame.index)


@pytest.mark.parametrize("row_count", [30, 80_000], ids=["in_memory", "sharded"])
def test_results_align_with_the_index_of_a_dask_frame(client, row_count):
    frame = REINDEXERS["filtered"](generate_frame(row_count))
    result = mk.cluster(dd.from_pandas(frame[["x"]], npartitions=3), 3, executor=client, memory="8MB")
    assert frame.join(result.to_frame()).groupby("cluster", dropna=False)["group"].nunique().tolist() == [1, 1, 1]
