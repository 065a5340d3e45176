"""A distance within rounding error of `max_distance` is inside it; a larger one is outside."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import squareform

import medoidkit as mk
from medoidkit.jit import GramIndex, SegmentIndex
from medoidkit.methods import BY_NAME
from medoidkit.results.sharded import ShardedClustering
from medoidkit.values import lookup, neighbours
from medoidkit_plugins.strings import index as string_index
from medoidkit_plugins.vectors import tree
from tests.support.samples import built_in, items_for, items_of, tips

RADIUS_METHODS = [name for name, method in BY_NAME.items() if method.takes_radius]
K_METHODS = [name for name, method in BY_NAME.items() if not method.takes_radius]
INDEXED_METRICS = [name for name in built_in() if name != "precomputed" and lookup.has_index(mk.get_metric(name))]
ROUNDED_DOWN = 1 - 1e-14


@pytest.fixture
def index_searches(monkeypatch):
    """Force an index even on small inputs, and record each search that uses one."""
    monkeypatch.setattr(GramIndex, "pays", lambda self: True)
    monkeypatch.setattr(SegmentIndex, "suits", lambda codes, tolerance: True)
    monkeypatch.setattr(string_index, "_FEWEST_MEDOIDS", 1)
    monkeypatch.setattr(tree, "_MOST_NEAR", 2)
    monkeypatch.setattr(tree, "_FEWEST_POINTS", 2)
    monkeypatch.setattr(tree, "_SAMPLE", 2)
    monkeypatch.setattr(neighbours, "_FEWEST_ITEMS", 1)
    monkeypatch.setattr(neighbours, "_FEWEST_PAIRS", 1)

    searches = []
    search = lookup.Lookup.__call__
    monkeypatch.setattr(lookup.Lookup, "__call__", lambda *arguments: searches.append(1) or search(*arguments))
    return searches


def assert_boundary_is_inside(items, metric, method):
    """Use a radius that is a rounding error below the distance between item 0 and another item."""
    matrix = mk.pairwise(items, metric=metric)
    radius = float(np.quantile(matrix[matrix[:, 0] > 0, 0], 0.2, method="lower"))
    options = {"metric": metric, "method": method, "keep": [0]}
    result = mk.cluster(items, max_distance=radius * ROUNDED_DOWN, **options)

    assert result.max_distance == radius * ROUNDED_DOWN
    np.testing.assert_array_equal(result.labels, mk.cluster(items, max_distance=radius, **options).labels)

    model = mk.cluster(items, 1, max_distance=radius * ROUNDED_DOWN, metric=metric, keep=[0])
    np.testing.assert_array_equal(model.labels == 0, matrix[:, 0] <= radius * (1 + 1e-12))
    np.testing.assert_array_equal(model.predict(items), model.labels)


@pytest.mark.parametrize("method", RADIUS_METHODS)
@pytest.mark.parametrize("name", INDEXED_METRICS)
def test_every_index_includes_the_boundary(name, method, index_searches):
    metric = mk.get_metric(name)
    items = items_of("places", 60) if metric.kinds[0] == "vectors" else items_for(metric, size=60)
    assert_boundary_is_inside(items, metric, method)
    assert index_searches


@pytest.mark.parametrize("method", RADIUS_METHODS)
@pytest.mark.parametrize(("name", "kind"), [("levenshtein", "strings"), ("levenshtein", "proteins"), ("dna", "dna")])
def test_normalized_edit_indexes_include_the_boundary(name, kind, method, index_searches):
    assert_boundary_is_inside(items_of(kind, 60), mk.get_metric(name, normalized=True), method)


@pytest.mark.parametrize("method", RADIUS_METHODS)
def test_pivots_include_the_boundary(method):
    points = (0.1 * np.arange(600)).tolist()
    metric = mk.pair_metric(lambda a, b: abs(a - b), symmetric=True, triangle=True)
    result = mk.cluster(points, max_distance=0.3, metric=metric, method=method, n_jobs=1)
    expected = mk.cluster(np.arange(600), max_distance=3, method=method)
    assert result.k == expected.k
    assert result.evaluations < 600 * result.k


PAIR_MATRIX = np.array([[0, 0.1 + 0.2], [0.1 + 0.2, 0]])
BOUNDARY_PAIRS = {
    "list": ([0.1, 0.4], None, 0.3),
    "offset": ([1000.1, 1000.4 + 1e-13], None, 0.3),
    "float32": (np.float32([[10.2], [10.5]]), None, 0.3),
    "float32 rows": (list(np.float32([[0.1, 0], [0.4, 0]])), "euclidean", 0.3),
    "float32 frame": (pd.DataFrame({"x": np.float32([0.1, 0.4])}), "euclidean", 0.3),
    "edits": (["abcdefghij", "abcdefghix"], mk.get_metric("levenshtein", normalized=True), 1 - 0.9),
    "dense": (PAIR_MATRIX, "precomputed", 0.3),
    "dense float32": (np.float32(PAIR_MATRIX), "precomputed", 0.3),
    "condensed float32": (np.float32(squareform(PAIR_MATRIX)), "precomputed", 0.3),
    "sparse": (sparse.csr_array(PAIR_MATRIX), "precomputed", 0.3),
    "sparse float32": (sparse.csr_array(np.float32(PAIR_MATRIX)), "precomputed", 0.3),
}


@pytest.mark.parametrize("method", RADIUS_METHODS)
@pytest.mark.parametrize("case", BOUNDARY_PAIRS)
def test_boundary_pair_is_one_cluster_in_fit_and_saved_model(case, method, tmp_path):
    items, metric, radius = BOUNDARY_PAIRS[case]
    result = mk.cluster(items, max_distance=radius, metric=metric, method=method)
    assert result.k == 1

    result.save(tmp_path / "model")
    model = mk.load(tmp_path / "model")
    assert model.max_distance == radius
    assert model.predict(items).tolist() == [0, 0]
    assert model.assign(items)[0].tolist() == [0, 0]


@pytest.mark.parametrize("case", BOUNDARY_PAIRS)
def test_pair_beyond_the_tolerance_is_two_clusters(case):
    items, metric, radius = BOUNDARY_PAIRS[case]
    margin = 1e-4 if "float32" in case else 1e-8
    assert mk.cluster(items, max_distance=radius * (1 - margin), metric=metric).k == 2


def test_next_integer_is_outside_a_large_radius():
    assert mk.cluster([0, 10**12 + 1], max_distance=10**12).k == 2


@pytest.mark.parametrize("method", RADIUS_METHODS)
def test_tree_distance_on_the_boundary_is_inside(method):
    assert mk.cluster(tips("((a:0.1,b:0.2):1,c:1);"), max_distance=0.3, method=method).k == 2


@pytest.mark.parametrize("method", K_METHODS)
def test_boundary_item_is_no_outlier_with_k(method):
    result = mk.cluster([0.1, 0.4, 9], 1, weights=[5, 1, 1], max_distance=0.3, method=method)
    assert result.labels.tolist() == [0, 0, -1]
    assert result.cost == 0.6


def test_float32_storage_includes_the_boundary():
    points = 0.1 * np.arange(200)
    result = mk.cluster(points, 2, keep=[1, 101], max_distance=0.3, method="fasterpam", memory=200_000)
    assert np.flatnonzero(result.labels >= 0).tolist() == [*range(5), *range(98, 105)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("k", [None, 2])
def test_dask_input_includes_the_boundary(k, dtype, monkeypatch):
    monkeypatch.setattr("medoidkit.shards.panel._PANEL", 100)
    monkeypatch.setattr("medoidkit.shards.panel._PANEL_A_MEDOID", 12)
    points = np.tile(np.array([[0.1], [0.4], [2.1], [2.4]], dtype), (100, 1))
    partitioned = da.from_array(points, chunks=(134, 1))
    result = mk.cluster(partitioned, k, max_distance=0.3, keep=[0, 2] if k else [])

    assert isinstance(result, ShardedClustering)
    assert result.max_distance == 0.3
    assert result.sizes.tolist() == [200, 200]
    np.testing.assert_array_equal(result.predict(partitioned), result.labels)
