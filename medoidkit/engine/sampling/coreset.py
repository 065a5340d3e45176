"""Weighted samples whose cost estimates that of all items without bias, and their solution."""

import bisect
from dataclasses import replace

import numpy as np

from medoidkit.engine.arrays import Costs, Positions, Weights
from medoidkit.engine.local.restarts import Plan, improve
from medoidkit.engine.local.swap import State
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.values import Stored, Values

# An item's odds add up three shares: of the weight, of the cost, and of a draw that is even over the clusters. The
# last counts for less, since it only has to keep small clusters from going unseen.
_SMALL_CLUSTERS = 0.3


def draw(problem: Problem, size: int, rough: State | None = None) -> tuple[Positions, Weights]:
    """At most `size` items in rising order, with weights that stand for all items.

    Given a rough solution, costly items and small clusters are favoured, and the draw is spread evenly over the
    clusters and their distances (systematic sampling).
    """
    weights = problem.weights
    if size >= problem.size:
        return np.arange(problem.size), weights
    if size < 1:
        return np.arange(0), weights[:0]

    importance = weights / weights.sum()
    if rough is None:
        order = problem.random.permutation(problem.size)
    else:
        masses = np.bincount(rough.first, weights)[rough.first]
        importance = importance + _SMALL_CLUSTERS * weights / (np.where(masses > 0, masses, 1) * problem.k)
        importance += weights * rough.d1 / (rough.cost or 1)
        order = np.argsort(rough.first + 0.5 * rough.d1 / (rough.d1.max() or 1))  # by cluster, then by distance

    odds = _capped(importance, size)
    marks = np.floor(np.cumsum(odds[order]) + problem.random.random())
    passes_a_mark = np.diff(marks, prepend=0) > 0
    items = np.sort(order[passes_a_mark][:size])
    return items, weights[items] / odds[items]


def _capped(importance: Weights, size: int) -> Weights:
    """Probabilities that sum to `size`, in proportion to the importance except that none exceeds 1."""
    if np.count_nonzero(importance) <= size:
        return (importance > 0).astype(float)

    certain = np.zeros(len(importance), bool)
    while True:
        odds = importance * ((size - np.count_nonzero(certain)) / importance[~certain].sum())
        if not (odds[~certain] > 1).any():
            return np.where(certain, 1.0, odds)
        certain |= odds > 1


def sample_pairs(problem: Problem, values: Values, size: int) -> int:
    """The most pairs that a sample of this size takes."""
    return values.pairs_in(min(size, len(problem.keep) + len(problem.candidates)), size)


def largest_sample(problem: Problem, values: Values, pairs: float = np.inf) -> int:
    """The size of the largest sample that fits in memory and takes at most so many pairs."""
    allowed = len(problem.keep) + len(problem.candidates)

    def is_too_large(size: int) -> bool:
        return sample_pairs(problem, values, size) > pairs or not values.fits(
            min(size, allowed), min(size, problem.size)
        )

    return bisect.bisect_left(range(whole_size(problem) + 1), True, key=is_too_large) - 1


def whole_size(problem: Problem) -> int:
    """The size from which a sample holds every item and every allowed candidate."""
    return max(problem.size, len(problem.keep) + len(problem.candidates))


def mostly_items(problem: Problem) -> bool:
    """Whether most items are candidates, so that any sample of items brings enough of them."""
    return bool(2 * np.count_nonzero(problem.own[problem.allowed] >= 0) > problem.size)


def store_sample(
    problem: Problem, values: Values, size: int, carried: Positions, rough: State | None = None
) -> tuple[Stored, Weights]:
    """The values of at most `size` items and candidates, which include the `carried` ones; and every item's weight.

    Items are drawn by weight, but candidates are not: where they are few, or no items, they are drawn on their own.
    `problem.priority_candidates` take at most half of the entries that `carried` leaves.
    """
    if size >= whole_size(problem):
        return values.store(problem.allowed, np.arange(problem.size)), problem.weights

    priority = problem.priority_candidates[~np.isin(problem.priority_candidates, carried)]
    carried = np.append(carried, priority[: max(0, size - len(carried)) // 2])

    if not mostly_items(problem):
        are_items = problem.own[problem.allowed[0]] >= 0
        room = size // 2 if are_items else size  # those that are items take a place in the sample too
        others = np.setdiff1d(problem.allowed, carried)
        count = np.clip(room - len(carried), 0, len(others))
        carried = np.append(carried, problem.random.choice(others, count, replace=False))

    carried_items = problem.own[carried]
    carried_items = carried_items[carried_items >= 0]
    drawn, drawn_weights = draw(problem, size - len(carried_items), rough)
    weights = np.zeros(problem.size)
    weights[drawn] = drawn_weights

    drawn_candidates = problem.candidate_of_items(problem.allowed)[drawn]
    candidates = np.union1d(drawn_candidates[drawn_candidates >= 0], carried)
    return values.store(candidates, np.union1d(drawn, carried_items)), weights


def any_medoids(problem: Problem) -> Positions:
    """Some k allowed medoids, for a first sample to carry."""
    return np.append(problem.keep, problem.random.choice(problem.candidates, problem.free, replace=False))


def solve_sample(problem: Problem, values: Values, size: int, plan: Plan, rough: State | None = None) -> Solution:
    """The medoids of one sample, starting from any rough solution."""
    if rough is None:
        stored, weights = store_sample(problem, values, size, any_medoids(problem))
        return solve_stored(replace(problem, start=None), stored, weights, plan)

    stored, weights = store_sample(problem, values, size, rough.medoids, rough)
    return solve_stored(replace(problem, start=rough.medoids[rough.pinned :]), stored, weights, plan)


def solve_stored(problem: Problem, stored: Stored, weights: Weights, plan: Plan) -> Solution:
    found = improve(stored.matrix, problem.restricted_to(stored, weights), plan)
    return Solution(stored.candidates[found.medoids], np.nan, rounds=1, cut_short=found.cut_short)


def depths(clusters: np.ndarray, distances: Costs) -> Costs:
    """For each of some items, the share of those in its cluster that lie as near to the medoid."""
    order = np.argsort(distances)
    clusters = clusters[order]
    found = np.empty(len(order))
    found[order] = (1 + places(clusters)) / np.bincount(clusters)[clusters]
    return found


def places(groups: np.ndarray) -> Positions:
    """How many entries of the same group come before each."""
    narrow = groups.astype(np.min_scalar_type(groups.max(initial=0)))  # which NumPy sorts by radix
    sizes = np.bincount(groups)
    found = np.empty(len(groups), np.intp)
    found[np.argsort(narrow, kind="stable")] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return found
