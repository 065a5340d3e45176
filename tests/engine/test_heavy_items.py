"""A heavy item that cannot be a medoid gets its nearest allowed candidate, also when methods use samples."""

import dask.array as da
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import medoidkit as mk
from medoidkit.engine.sampling.heavy_items import find_heavy_items

POINTS = np.random.default_rng(0).normal(size=(12_000, 3))
HEAVY_ITEMS = [5, 6000, 11_000]
WEIGHTS = np.ones(len(POINTS))
WEIGHTS[HEAVY_ITEMS] = 1e9, 1e7, 1e6
METHODS = [mk.methods.Sampled(sample_size=200), "clara", "clarans"]


def get_nearest_allowed(excluded):
    distances = cdist(POINTS[HEAVY_ITEMS], POINTS)
    distances[:, excluded] = np.inf
    return set(distances.argmin(axis=1).tolist())


@pytest.fixture
def partitioned_points(monkeypatch):
    monkeypatch.setattr("medoidkit.shards.panel._PANEL", 300)
    monkeypatch.setattr("medoidkit.shards.panel._PANEL_A_MEDOID", 12)
    monkeypatch.setattr("medoidkit.shards.constraints._SPARE_CANDIDATES", 100)
    return da.from_array(POINTS, chunks=(4000, 3))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("excluded", [HEAVY_ITEMS, [*range(9000), 11_000]], ids=["few", "most"])
def test_excluded_heavy_items_get_their_nearest_candidates(method, excluded):
    result = mk.cluster(POINTS, 5, weights=WEIGHTS, exclude=excluded, method=method)
    assert get_nearest_allowed(excluded) <= set(result.medoid_indices.tolist())


@pytest.mark.parametrize("method", METHODS)
def test_heavy_items_get_their_nearest_separate_candidates(method):
    sites = np.random.default_rng(1).normal(size=(15_000, 3))
    result = mk.cluster(POINTS, 5, weights=WEIGHTS, candidates=sites, method=method)
    np.testing.assert_allclose(result.distances[HEAVY_ITEMS], cdist(POINTS[HEAVY_ITEMS], sites).min(axis=1))


def test_excluded_heavy_items_get_their_nearest_candidates_with_large_k():
    result = mk.cluster(POINTS, 140, weights=WEIGHTS, exclude=HEAVY_ITEMS, method="sampled", memory="10MB")
    assert get_nearest_allowed(HEAVY_ITEMS) <= set(result.medoid_indices.tolist())


@pytest.mark.parametrize("method", METHODS)
def test_dask_sample_includes_the_nearest_candidates(method, partitioned_points):
    excluded = [*range(4000), *HEAVY_ITEMS]  # the first partition has no candidate
    result = mk.cluster(partitioned_points, 5, weights=WEIGHTS, exclude=excluded, method=method)
    assert get_nearest_allowed(excluded) <= set(result.medoid_indices.tolist())


@pytest.mark.parametrize("is_partitioned", [False, True])
@pytest.mark.parametrize("max_evaluations", [65_000, 150_000, 400_000])
def test_candidate_search_respects_max_evaluations(max_evaluations, is_partitioned, partitioned_points):
    method = mk.methods.Sampled(max_evaluations=max_evaluations)
    items = partitioned_points if is_partitioned else POINTS
    assert mk.cluster(items, 5, weights=WEIGHTS, exclude=HEAVY_ITEMS, method=method).evaluations <= max_evaluations


@pytest.mark.parametrize("k", [2, 500])
def test_similar_weights_have_no_heavy_items(k):
    weights = np.random.default_rng(0).integers(0, 10, 1000).astype(float)
    assert find_heavy_items(weights, np.arange(0), k, np.inf).tolist() == []
