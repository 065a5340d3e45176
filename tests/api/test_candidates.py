"""Candidates as an axis of their own: `candidates=`, rectangular matrices and pairs that are out of reach."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

import medoidkit as mk
from tests.support import data, naive
from tests.support.cases import needs_data
from tests.support.problems import METHODS
from tests.support.samples import blobs, items_of


@st.composite
def rectangles(draw, out_of_reach=False):
    random = np.random.default_rng(draw(st.integers(0, 1 << 30)))
    rows, columns = draw(st.integers(1, 30)), draw(st.integers(1, 8))
    matrix = random.integers(0, 5, (rows, columns)) * draw(st.sampled_from([1.0, random.random((rows, columns))]))
    if out_of_reach:
        matrix[random.random(matrix.shape) < 0.3] = np.inf
    k = draw(st.integers(1, columns))
    order = random.permutation(columns).tolist()
    options = {
        "weights": random.integers(1, 4, rows),
        "keep": order[: draw(st.integers(0, k - 1))],
        "exclude": order[columns - draw(st.integers(0, columns - k)) :],
    }
    return matrix, k, options


def on_columns(matrix, k=None, **options):
    return mk.cluster(matrix, k, metric="precomputed", candidates=range(matrix.shape[1]), **options)


@pytest.mark.parametrize("method", METHODS)
@given(rectangles())
def test_every_method_keeps_the_laws_on_a_rectangle(method, problem):
    matrix, k, options = problem
    result = on_columns(matrix, k, method=method, **options)
    medoids = result.medoid_indices
    assert (
        len(set(medoids)) == k and set(options["keep"]) <= set(medoids) and not set(options["exclude"]) & set(medoids)
    )
    np.testing.assert_array_equal(result.labels, matrix[:, medoids].argmin(axis=1))
    np.testing.assert_array_equal(result.predict(matrix), result.labels)
    assert result.cost == pytest.approx(naive.cost(matrix, medoids, options["weights"]))
    assert (np.diff(result.cluster_weights) <= 0).all() and str(result)
    if method in ("auto", "exact"):
        assert result.gap == 0 and result.cost == pytest.approx(naive.optimum(matrix, k, **options))


@pytest.mark.parametrize("is_sparse", [False, True])
@given(rectangles(out_of_reach=True))
def test_pairs_out_of_reach_are_never_used(is_sparse, problem):
    matrix, k, options = problem
    rows, columns = np.nonzero(np.isfinite(matrix))
    given_matrix = sparse.coo_array((matrix[rows, columns], (rows, columns)), matrix.shape) if is_sparse else matrix
    optimum = naive.optimum(matrix, k, **options)
    if optimum == np.inf:
        with pytest.raises(ValueError, match=r"can stand for the item at position|There are no k=\d+ allowed medoids"):
            on_columns(given_matrix, k, **options)
        return
    result = on_columns(given_matrix, k, **options)
    assert result.cost == pytest.approx(optimum) and result.lower_bound <= optimum * (1 + 1e-9)
    np.testing.assert_array_equal(result.transform(given_matrix), matrix[:, result.medoid_indices])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_islands_of_a_square_matrix(method):
    points = blobs(60)
    matrix = np.where(np.arange(60)[:, None] % 3 == np.arange(60) % 3, cdist(points, points), np.inf)
    assert mk.cluster(matrix, 3, metric="precomputed", method=method).sizes.tolist() == [20, 20, 20]
    with pytest.raises(ValueError, match="Raise k"):
        mk.cluster(matrix, 2, metric="precomputed", method=method)


def test_a_sparse_triangle_keeps_its_zeros_and_needs_no_diagonal():
    pairs = sparse.coo_array(([0.0, 1, 2], ([0, 1, 3], [1, 2, 4])), (5, 5))
    result = mk.cluster(pairs, 2, metric="precomputed")
    assert result.cost == 3 and result.predict(pairs).tolist() == result.labels.tolist() == [0, 0, 0, 1, 1]
    with pytest.raises(ValueError, match="No medoid can stand for the item at position 0"):
        result.predict(np.full((1, 5), np.inf))


def test_a_rectangle_needs_candidates():
    with pytest.raises(ValueError, match="candidates=range"):
        mk.cluster(np.ones((5, 3)), 2, metric="precomputed")
    with pytest.raises(ValueError, match="names 2 columns, but the matrix has 3"):
        mk.cluster(np.ones((5, 3)), 2, metric="precomputed", candidates=["a", "b"])


@pytest.mark.parametrize("kind", ["strings", "dna", "series", "tables", "documents", "places", "sets", "graphs"])
def test_candidates_of_every_kind(kind, tmp_path):
    items, candidates = items_of(kind, 6), items_of(kind, 9, seed=1)
    result = mk.cluster(items, 7, candidates=candidates)
    matrix = mk.pairwise(items, candidates, metric=result.metric)
    assert result.cost == pytest.approx(naive.cost(matrix, result.medoid_indices)) and result.sizes[-1] == 0
    assert not result.to_frame()["is_medoid"].any() and str(result)
    result.report(tmp_path / "page.html")
    result.save(tmp_path / "model")
    assert mk.load(tmp_path / "model").predict(items).tolist() == result.labels.tolist()


@pytest.mark.parametrize("memory", ["2GB", "3MB"])
@pytest.mark.parametrize("way", ["candidates", "exclude"])
def test_few_sites_among_many_customers(way, memory):
    random = np.random.default_rng(0)
    customers, sites = random.random((30_000, 2)), random.random((60, 2))
    if way == "candidates":
        result = mk.cluster(customers, 8, candidates=sites, memory=memory)
    else:
        weights = np.append(np.ones(30_000), np.zeros(60))
        everything = np.concatenate([customers, sites])
        result = mk.cluster(everything, 8, weights=weights, exclude=range(30_000), memory=memory)
    textbook = on_columns(cdist(customers, sites), 8, method="pam")
    assert result.cost <= textbook.cost * (1 + 1e-9 if memory == "2GB" else 1.02)
    assert result.evaluations <= (1.2 if memory == "2GB" else 2) * 30_000 * 60


@pytest.mark.parametrize("method", ["sampled", "clara", "clarans"])
def test_many_candidates_without_a_matrix(method):
    items, candidates = blobs(5000, 5, features=5), blobs(7000, 5, seed=1, features=5)
    best = mk.cluster(items, 5, candidates=candidates)
    result = mk.cluster(items, 5, candidates=candidates, method=method, memory="20MB")
    assert result.cost <= 1.1 * best.cost


def test_excluded_items_cost_no_pairs_among_themselves():
    points = blobs(1200)
    result = mk.cluster(points, 3, exclude=range(100, 1200, 1))
    assert result.evaluations < 100 * 1200 and result.cost == pytest.approx(
        on_columns(cdist(points, points[:100]), 3).cost
    )


def test_choose_k_and_the_estimator():
    items, sites = blobs(90), blobs(12, seed=1)
    assert mk.choose_k(items, range(2, 6), candidates=sites, stability=3).k == 3
    matrix = pd.DataFrame(cdist(items, sites), columns=list("abcdefghijkl"))
    assert mk.choose_k(matrix, range(2, 6), metric="precomputed", candidates=matrix.columns, stability=3).k == 3

    model = mk.KMedoids(3).fit(items, candidates=sites)
    np.testing.assert_array_equal(model.cluster_centers_, sites[model.medoid_indices_])
    on_matrix = mk.KMedoids(3, metric="precomputed").fit(matrix, candidates=range(12))
    assert on_matrix.predict(matrix[list("lkjihgfedcba")]).tolist() == model.labels_.tolist()


def test_the_command(command):
    Path("items.txt").write_text("cat\ncot\nhorse\nhouse\n")
    Path("words.txt").write_text("cut\nmouse\nzebra\n")
    command("cluster", "items.txt", "--candidates", "words.txt", "-k", 2, "-o", "out")
    assert sorted(Path("out/medoids.txt").read_text().split()) == ["cut", "mouse"]
    assert "horse,1,mouse,2" in command("assign", "out", "items.txt").out

    np.save("costs.npy", np.array([[1, 5], [2, np.inf], [9, 1.0]]))
    arguments = "costs.npy --metric precomputed --candidates columns -k 1 -o sites --json --report"
    assert json.loads(command("cluster", *arguments.split()).out)["cost"] == 12
    assert "2,0,0,9" in command("assign", "sites", "costs.npy").out


@needs_data
def test_the_optimum_of_real_road_distances():
    travel = pd.read_csv(data.DATA / "places" / "sf_travel.csv")
    matrix = travel.pivot(index="DestinationName", columns="name", values="distance")
    weights = travel.groupby("DestinationName")["demand"].first()
    result = on_columns(matrix, 4, weights=weights)
    assert result.gap == 0 and result.cost == pytest.approx(2_848_268_129.7, abs=0.1)
    assert on_columns(matrix, max_distance=5000, method="cover").k == 8


def test_a_method_of_ones_own_runs_its_own_code():
    @dataclass(frozen=True)
    class First(mk.methods.Method):
        skip: int = 0

        def run(self, problem, values):
            return mk.methods.Solution(problem.candidates[self.skip : self.skip + problem.k])

    result = mk.cluster([0, 1, 2, 50], 2, method=First(skip=1))
    assert (result.method, result.medoids, result.cost) == ("first", [1, 2], 49)
    with pytest.raises(ValueError, match="k different medoids"):
        mk.cluster([0, 1, 2], 2, method=First(skip=2))
    with pytest.raises(TypeError, match="must define run"):
        mk.cluster([0, 1, 2], 2, method=type("Idle", (mk.methods.Method,), {})())
