"""The highest mean medoid silhouette."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from medoidkit.engine.arrays import Costs, Matrix, Positions, Weights
from medoidkit.engine.assignment import Assignment, Copies
from medoidkit.engine.goals.fastermsc import Ranks, descend, inner_first, ranks_of
from medoidkit.engine.goals.shortlists import search_shortlists, search_stored
from medoidkit.engine.local.starts import Lookup, start
from medoidkit.engine.objective import Objective, Route
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.sampling.coreset import any_medoids, draw, largest_sample, store_sample
from medoidkit.engine.sampling.heavy_items import add_priority_candidates
from medoidkit.engine.values import Stored, Values
from medoidkit.engine.whole import on_whole_matrix
from medoidkit.errors import require

# The loss has many local optima, so several starts descend on a small part of the matrix, and the best goes on. These
# were set on mixtures, uniform points and digits, for the score that about three passes over the matrix can buy.
_PART_SHARE = 12  # one in so many items and candidates is in that part
_LEAST_PART = 200
_PART_A_MEDOID = 6
_STARTS_SHARE = 8  # the part's cells, times the starts, are one in so many of the matrix's
_MOST_STARTS = 24
_PLAIN_SHARE = 8  # one in so many candidates is tried from one more start, with all items
_CORE_SHARE = 24  # one in so many candidates is in a core
_CORE_A_MEDOID = 4  # or so many for each medoid, if that is more
_KICKS = 6
_KICKED_SHARE = 2  # one in so many medoids is replaced in a kick
_LAST_SHARE = 6  # one in so many candidates is in the last descent
_SMALL_CELLS = 1 << 20  # a matrix up to this size gets the starts of one this large, and ends on all candidates

_SAMPLE = 4000  # items that stand for all, past the matrix


@dataclass(frozen=True)
class Silhouette(Objective):
    name = "silhouette"

    def fitted(self, copies: Copies, ks: list[int]) -> Self:
        require(
            min(ks) >= 2, "objective='silhouette' compares each item's two nearest medoids, so k must be 2 or more."
        )
        return self

    def run(self, problem: Problem, values: Values, route: Route) -> Solution:
        found = on_whole_matrix(problem, values, _search) if route.holds_matrix else _past_the_matrix(problem, values)
        two_nearest = values.nearest(found.medoids).values
        two_nearest[two_nearest[:, 1] >= problem.unreachable, 1] = np.inf
        return found._replace(cost=mean_medoid_silhouette(two_nearest, problem.weights))

    def score(self, problem: Problem, solution: Solution, assignment: Assignment) -> float:
        return solution.cost

    def phrase(self, problem: Problem, labels: np.ndarray, score: float) -> str:
        return f"medoid silhouette {score:.3f}"


def mean_medoid_silhouette(two_nearest: Costs, weights: Weights) -> float:
    """From the values `[item, rank]`. An item at 0 from two medoids scores 0."""
    d1, d2 = two_nearest.T
    return float(np.average(1 - np.divide(d1, d2, out=np.ones(len(d1)), where=d2 > 0), weights=weights))


def _past_the_matrix(problem: Problem, values: Values) -> Solution:
    size = max(problem.k, min(max(_SAMPLE, _PART_A_MEDOID * problem.k), largest_sample(problem, values)))
    medoids = problem.given if len(problem.given) == problem.k else any_medoids(problem)

    problem.progress.stage("Solving a sample", None)
    stored, weights = store_sample(add_priority_candidates(problem, values), values, size, medoids)
    sample = problem.restricted_to(stored, weights)
    medoids = stored.candidates[_search(stored.matrix, sample).medoids]
    del stored
    return Solution(search_shortlists(problem, values, medoids, _search), rounds=1)


def _search(matrix: Matrix, problem: Problem) -> Solution:
    """A whole start is taken as it is."""
    if len(problem.given) == problem.k:
        starts = [ranks_of(matrix, problem.given, problem)]
    else:
        starts = [_best_start(matrix, problem), _plain_start(matrix, problem)]
    if not problem.free:
        return Solution(starts[0].medoids)

    count = len(problem.candidates)
    for ranks in starts:
        descend(matrix, ranks, inner_first(ranks, problem)[: count // _CORE_SHARE], problem)
    ranks = min(starts, key=lambda each: each.loss[0])

    # One pass over all shows which candidates come close. Later swaps are nearly always theirs.
    loss_before = ranks.loss[0]
    descend(matrix, ranks, inner_first(ranks, problem), problem, most_visits=count)
    by_promise = problem.candidates[np.argsort(ranks.promise[problem.candidates], kind="stable")]
    core = by_promise[: max(count // _CORE_SHARE, _CORE_A_MEDOID * problem.k)]
    descend(matrix, ranks, core, problem)

    if problem.start is None:
        ranks = _perturbed(matrix, problem, ranks, core)
    if ranks.loss[0] < loss_before - ranks.tolerance:
        last = by_promise if matrix.size <= _SMALL_CELLS else by_promise[: count // _LAST_SHARE]
        descend(matrix, ranks, last, problem)
    return Solution(ranks.medoids, rounds=1)


def _plain_start(matrix: Matrix, problem: Problem) -> Ranks:
    """Random medoids and candidates, judged on all items. In many dimensions, a part of the items can mislead."""
    ranks = ranks_of(matrix, any_medoids(problem), problem)
    order = problem.random.permutation(problem.candidates)
    descend(matrix, ranks, order, problem, most_visits=len(order) // _PLAIN_SHARE)
    return ranks


def _perturbed(matrix: Matrix, problem: Problem, best: Ranks, core: Positions) -> Ranks:
    """Replace some medoids at random and descend within the core, a few times. The replaced ones are tried last."""
    for _ in range(min(_KICKS, len(problem.candidates) // len(core))):
        others = problem.random.permutation(np.setdiff1d(core, best.medoids))
        count = min(1 + problem.free // _KICKED_SHARE, len(others))
        slots = len(problem.keep) + problem.random.choice(problem.free, count, replace=False)
        medoids = best.medoids.copy()
        medoids[slots] = others[:count]

        trial = ranks_of(matrix, medoids, problem)
        descend(matrix, trial, np.append(others, best.medoids[len(problem.keep) :]), problem)
        if trial.loss[0] < best.loss[0] - best.tolerance:
            best = trial
    return best


def _best_start(matrix: Matrix, problem: Problem) -> Ranks:
    """The starts descend on a part of the matrix, and are judged on all items."""
    first = start("k-medoids++", problem, Lookup.of(matrix))
    part, weights = _part_of(matrix, problem, first)
    count = int(np.clip(max(_SMALL_CELLS, matrix.size // _STARTS_SHARE) // part.matrix.size, 2, _MOST_STARTS))

    inner = replace(problem, start=None).restricted_to(part, weights)
    found = [search_stored(problem, part, first, _descend_once, weights)]
    for turn in range(1, count):
        medoids = start("random" if turn % 2 else "k-medoids++", inner, Lookup.of(part.matrix))
        found.append(search_stored(problem, part, part.candidates[medoids], _descend_once, weights))

    different = {frozenset(medoids.tolist()): medoids for medoids in found}.values()
    judged = (ranks_of(matrix, medoids, problem) for medoids in different)
    return min(judged, key=lambda ranks: ranks.loss[0])


def _part_of(matrix: Matrix, problem: Problem, carried: Positions) -> tuple[Stored, Weights]:
    """Items and candidates are drawn apart, or each medoid would get a perfect score for a whole weighted item."""
    size = max(problem.size // _PART_SHARE, _LEAST_PART, _PART_A_MEDOID * problem.k)
    size = min(size, max(_LEAST_PART, problem.size // 3))  # the part is a copy, beside the matrix
    items, drawn_weights = draw(problem, size)
    weights = np.zeros(problem.size)
    weights[items] = drawn_weights

    candidates = np.union1d(carried, problem.random.permutation(problem.candidates)[:size])
    part = matrix[np.ix_(candidates, items)]
    part.flags.writeable = False
    return Stored(part, candidates, items), weights


def _descend_once(matrix: Matrix, problem: Problem) -> Solution:
    ranks = ranks_of(matrix, problem.given, problem)
    descend(matrix, ranks, problem.random.permutation(problem.candidates), problem)
    return Solution(ranks.medoids)
