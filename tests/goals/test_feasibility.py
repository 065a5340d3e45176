"""Feasible instances are solved, and an instance is called infeasible only on a proof."""

import itertools

import numpy as np
import pytest
from scipy import sparse

import medoidkit as mk
from medoidkit.engine.goals import binary_program, tight_capacity
from medoidkit.engine.goals.capacity import Capacity
from medoidkit.execution.progress import Progress
from tests.goals.cases import groups, small_case
from tests.goals.test_capacity import cheapest


def make_exact_fit(seed, k, cluster_size, capacity):
    """Return points and shuffled weights that can be partitioned into k groups of exactly `capacity`."""
    random = np.random.default_rng(seed)
    mean_weight = capacity // cluster_size
    weights = random.integers(0.8 * mean_weight, 1.2 * mean_weight, (k, cluster_size))
    weights[:, -1] = capacity - weights[:, :-1].sum(axis=1)
    return random.random((weights.size, 2)), random.permutation(weights.ravel())


def make_planted_cover(seed, item_count=60, k=10):
    """Return a matrix in which k columns partition the rows, and the others are cheaper but overlap."""
    random = np.random.default_rng(seed)
    shape = item_count, 8 * k
    matrix = np.where(random.random(shape) < 1.3 / k, random.uniform(0.1, 1, shape), np.inf)
    matrix[:, :k] = np.where(np.arange(item_count)[:, None] % k == np.arange(k), 2.0, np.inf)
    return matrix


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("k", "cluster_size", "capacity"), [(8, 3, 1000), (14, 3, 10_000), (4, 20, 10**7)])
def test_exact_fit_is_solved(seed, k, cluster_size, capacity):
    points, weights = make_exact_fit(seed, k, cluster_size, capacity)
    result = mk.cluster(points, k, weights=weights, capacity=capacity)
    assert np.bincount(result.labels, weights).tolist() == [capacity] * k
    assert result.labels[result.medoid_indices].tolist() == list(range(k))


@pytest.mark.parametrize("options", [{"keep": [0]}, {"exclude": [0, 1]}, {"candidates": groups(12), "keep": [3]}])
def test_exact_fit_with_fractional_weights_and_constraints(options):
    points, weights = make_exact_fit(0, 8, 3, 10_000)
    result = mk.cluster(points, 8, weights=weights / 1000, capacity=10, **options)
    assert np.bincount(result.labels, weights).tolist() == [10_000] * 8
    assert set(options.get("keep", [])) <= set(result.medoid_indices)


@pytest.mark.parametrize("max_patterns", [0, 50_000], ids=["assignment", "patterns"])
@pytest.mark.parametrize("seed", range(15))
def test_capacity_solvers_agree_with_brute_force(seed, max_patterns, monkeypatch):
    monkeypatch.setattr(tight_capacity, "_MAX_PATTERNS", max_patterns)
    for name in "_on_the_matrix", "_from_the_heaviest":  # simulate a failed local search
        monkeypatch.setattr(Capacity, name, lambda self, problem, *_: mk.methods.Solution(problem.allowed[: problem.k]))
    case = small_case(seed, size=7, least_k=2)
    is_missing = np.random.default_rng(seed).random(case.matrix.shape) < 0.25
    case.matrix[is_missing & (case.matrix > 0)] = np.inf
    case = case._replace(keep=[0] if case.keep else [])
    capacity = np.ceil(case.weights.sum() / case.k)

    optimum = min(cheapest(case, medoids, capacity) for medoids in case.choices())
    if optimum == np.inf:
        with pytest.raises(mk.InputError, match=r"infeasible|too small|There are no|No allowed"):
            case.cluster(capacity=capacity)
    else:
        result = case.cluster(capacity=capacity)
        assert result.cluster_weights.max() <= capacity
        assert optimum - 1e-9 <= result.cost < np.inf


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"objective": "max"},
        {"objective": "silhouette"},
        {"capacity": 6},
        {"method": "clara"},
        {"method": "alternate"},
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", range(3))
def test_planted_cover_is_found(seed, options):
    matrix = make_planted_cover(seed)
    result = mk.cluster(matrix, 10, metric="precomputed", candidates=range(80), **options)
    assert np.isfinite(matrix[np.arange(60), result.medoid_indices[result.labels]]).all()


@pytest.mark.parametrize("objective", ["sum", "max", "silhouette"])
def test_planted_cover_is_found_in_a_sparse_matrix_without_storing_it(objective):
    matrix = sparse.csr_array(np.nan_to_num(make_planted_cover(0), posinf=0))
    result = mk.cluster(matrix, 10, metric="precomputed", candidates=range(80), objective=objective, method="sampled")
    assert (matrix[np.arange(60), result.medoid_indices[result.labels]] > 0).all()


@pytest.mark.parametrize("objective", ["sum", "max", "silhouette"])
def test_smallest_k_is_solved_and_one_less_is_proved_infeasible(objective):
    matrix = make_planted_cover(1, 30, 4)[:, 2:]
    matrix[:, 0] = np.where(np.isinf(matrix).all(axis=1), 1, matrix[:, 0])
    is_finite = np.isfinite(matrix)
    min_k = next(
        k
        for k in itertools.count(1)
        if any(is_finite[:, medoids].any(axis=1).all() for medoids in itertools.combinations(range(30), k))
    )
    options = {"metric": "precomputed", "candidates": range(30), "objective": objective}
    assert np.isfinite(mk.cluster(matrix, min_k, **options).distances).all()
    with pytest.raises(mk.InputError, match=f"There are no k={min_k - 1} allowed medoids"):
        mk.cluster(matrix, min_k - 1, **options)


def test_timeout_is_not_reported_as_infeasible(monkeypatch):
    monkeypatch.setattr(binary_program, "_MAX_OPTIMIZED_NONZEROS", 0)
    monkeypatch.setattr(binary_program, "_TIMEOUT_SECONDS", 0.0)
    monkeypatch.setattr(tight_capacity, "_MAX_PATTERNS", 0)
    points, weights = make_exact_fit(0, 14, 3, 10**7)
    monkeypatch.setattr(tight_capacity, "remove_overflow", lambda *arguments: None)
    with pytest.raises(mk.InputError, match="one may exist"):
        mk.cluster(points, 14, weights=weights, capacity=10**7)


def test_balancing_reports_progress_towards_a_total(monkeypatch):
    """`Progress` estimates the remaining time only of a stage that has a total and advances repeatedly."""
    monkeypatch.setattr("medoidkit.engine.goals.balancing._FLOW_CHUNK_WORK", 1000)
    fractions = []
    advance = Progress.advance

    def record_fraction(progress, steps):
        advance(progress, steps)
        if progress.label == "Balancing all items" and progress.total:
            fractions.append(progress.done / progress.total)

    monkeypatch.setattr(Progress, "advance", record_fraction)
    mk.cluster(groups(3000), 7, capacity="equal", memory="200kB")
    assert len(set(fractions)) > 10
    assert 0.5 < max(fractions) <= 1 + 1e-9
