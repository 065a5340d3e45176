"""Sparse swaps where k nears the number of items: look at every pair once, and keep the near ones.

A pass over the medoids would then cost nearly as much as the whole matrix. So no medoids tell what is near; a few
random *landmarks* do. An item keeps the pairs below its *horizon*, the distance to its fourth landmark.
"""

import numpy as np

from medoidkit.engine.arrays import Costs, Positions
from medoidkit.engine.local.starts import draw_by_odds
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.sparse.graph import Index
from medoidkit.engine.sparse.near import most_entries, near_index, unit_of
from medoidkit.engine.sparse.swaps import descend
from medoidkit.engine.values import Block, Entries, Values

_CANDIDATES_A_LANDMARK = 24  # so that the landmarks add a twelfth to the pairs of a mirrored matrix
_HORIZON_RANK = 4  # which keeps about a hundred entries for each item, ten of them medoids when k is n / 10
_CAUTION = 3  # an item with no medoid below its horizon is charged for about its third medoid beyond it
_MEDOIDS_A_LANDMARK = 1.25  # at least. With 0.6, points in the plane ended 2% too costly


def sees_enough(problem: Problem, values: Values) -> bool:
    """Whether an item can expect several medoids below its horizon."""
    return problem.k >= _MEDOIDS_A_LANDMARK * _landmarks(problem, values)


def streamed_pairs(problem: Problem, values: Values) -> int:
    """What `stream_and_swap` asks for, unless some items end with no medoid below their horizons."""
    allowed = len(problem.allowed)
    return values.pairs_in(allowed, problem.size) + _landmarks(problem, values) * problem.size


def stream_and_swap(problem: Problem, values: Values) -> Solution:
    problem.progress.stage("Finding near pairs", streamed_pairs(problem, values))
    allowed = problem.allowed
    landmarks = problem.random.choice(allowed, _landmarks(problem, values), replace=False)
    fallback_rank = _HORIZON_RANK + _CAUTION * len(landmarks) // problem.k
    ranked = values.nearest(landmarks, depth=min(fallback_rank, len(landmarks))).values
    horizons = ranked[:, :_HORIZON_RANK].max(axis=1)

    unit = unit_of(horizons)
    parts = values.below([Block(np.arange(problem.size), allowed)], horizons, unit)
    graph = near_index(parts, len(problem.own))
    return _swap_on(graph, ranked[:, -1] / unit, problem, values)


def swap_on_known_pairs(problem: Problem, values: Values, known: Entries, unreachable: float) -> Solution:
    """For a sparse matrix, whose entries are the graph already."""
    fallback = np.full(problem.size, unreachable)
    unit = unit_of(fallback)
    narrow = Entries(
        known.items.astype(np.uint32), known.candidates.astype(np.uint32), (known.values / unit).astype(np.float32)
    )
    graph = near_index([narrow], len(problem.own))
    medoids = descend(graph, (fallback / unit).astype(np.float32), problem, _start(problem, np.ones(problem.size)))

    slot_of = np.full(len(problem.own), -1)
    slot_of[medoids] = np.arange(problem.k)
    served = known._replace(candidates=slot_of[known.candidates]).select(slot_of[known.candidates] >= 0)
    stranded = np.setdiff1d(np.arange(problem.size), served.items)
    beyond = Entries(stranded, np.zeros(len(stranded), np.intp), fallback[stranded])
    return Solution(medoids, rounds=1, ties=Entries.joined([served.least(problem.size), beyond]))


def _landmarks(problem: Problem, values: Values) -> int:
    """Fewer of them push the horizons out, for a smaller k. More draw them in, so that the entries fit in memory."""
    allowed = len(problem.allowed)
    wanted = min(1 + allowed // _CANDIDATES_A_LANDMARK, int(problem.k / _MEDOIDS_A_LANDMARK))
    needed = _HORIZON_RANK * allowed * problem.size // most_entries(values)
    return min(allowed, max(wanted, 4 * _HORIZON_RANK, needed))


def _start(problem: Problem, fallback: Costs) -> Positions:
    """Random medoids, with better odds for heavy items and for those in sparse regions."""
    if len(problem.given) == problem.k:
        return problem.given
    own = problem.own[problem.candidates]
    odds = np.where(own >= 0, (problem.weights * fallback)[own], 1)
    drawn = draw_by_odds(odds, problem.free, problem.random)
    return np.append(problem.keep, problem.candidates[drawn])


def _swap_on(graph: Index, fallback: Costs, problem: Problem, values: Values) -> Solution:
    medoids = descend(graph, fallback.astype(np.float32), problem, _start(problem, fallback))

    # An item with a medoid below its horizon has all of its nearest there. Rounding keeps their order.
    lengths = graph.degrees[medoids]
    entries = np.repeat(graph.starts[medoids] - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    near = Entries(graph.partners[entries], np.repeat(np.arange(problem.k), lengths), graph.values[entries])
    near = near.least(problem.size)
    ties = near._replace(values=values.measure(near.items, medoids[near.candidates])).least(problem.size)

    others = np.setdiff1d(np.arange(problem.size), ties.items)
    if len(others):
        ties = Entries.joined([ties, values.ties(medoids, others)])
    return Solution(medoids, rounds=1, ties=ties)
