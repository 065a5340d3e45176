"""The fewest medoids such that every item has one within a radius, and then a low cost under that promise.

Reductions settle most of this set cover. What is left is covered greedily, improved by swaps, and then solved exactly
wherever a connected part of it is small.
"""

import heapq
from dataclasses import replace

import numpy as np

from medoidkit.engine.arrays import Mask, Positions
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.sparse.cover_proof import solve_small_parts
from medoidkit.engine.sparse.cover_reduction import reduce_cover
from medoidkit.engine.sparse.cover_swaps import improve
from medoidkit.engine.sparse.graph import Graph, near_graph
from medoidkit.engine.values import Entries, Values
from medoidkit.errors import StrandedError
from medoidkit.jit import kernel


def cover(problem: Problem, values: Values) -> Solution:
    usable = np.union1d(problem.allowed, problem.reserves)
    problem.progress.stage("Finding near pairs", values.pairs_in(len(usable), problem.size))
    near = values.within(problem.inclusion_radius, usable)
    near = near._replace(candidates=usable[near.candidates])

    needy = np.flatnonzero(problem.must_be_reached())
    graph = _graph_of(needy, near, problem)
    is_allowed = _allowed_with_reserves(graph, problem)
    reached = graph.reached_by(is_allowed)
    if not reached.all():
        raise StrandedError(needy[reached.argmin()])

    candidates = np.setdiff1d(np.flatnonzero(is_allowed), problem.keep, assume_unique=True)
    problem.progress.stage("Choosing medoids", None, "candidates")
    medoids, proved = find_smallest_cover(
        graph, replace(problem, weights=problem.weights[needy], candidates=candidates)
    )

    near = near._replace(candidates=_places(medoids, len(problem.own))[near.candidates])
    ties = near.select(near.candidates >= 0).least(problem.size)
    return Solution(medoids, rounds=1, ties=ties, fewest=proved)


def _places(chosen: Positions, count: int) -> Positions:
    """For each number below `count`, its place in `chosen`, or -1."""
    places = np.full(count, -1)
    places[chosen] = np.arange(len(chosen))
    return places


def _graph_of(items: Positions, near: Entries, problem: Problem) -> Graph:
    """The near pairs of these items, which are numbered anew."""
    if len(items) < problem.size:
        near = near._replace(items=_places(items, problem.size)[near.items])
        near = near.select(near.items >= 0)
    return near_graph(near, len(items), len(problem.own))


def _allowed_with_reserves(graph: Graph, problem: Problem) -> Mask:
    """The allowed candidates, and the reserves that are near an item which none of those reaches."""
    is_allowed = _places(problem.allowed, len(problem.own)) >= 0
    if len(problem.reserves):
        is_needed = graph.reaching(~graph.reached_by(is_allowed))
        is_allowed[problem.reserves] = is_needed[problem.reserves]
    return is_allowed


def find_smallest_cover(graph: Graph, problem: Problem) -> tuple[Positions, bool]:
    """The medoids, and whether it is proved that no fewer will do."""
    is_kept = _places(problem.keep, len(problem.own)) >= 0
    is_allowed = _places(problem.allowed, len(problem.own)) >= 0
    is_forced, core = reduce_cover(graph, is_allowed, is_kept)

    is_medoid = _greedy(core)
    in_core = np.flatnonzero(core.by_candidate.degrees)
    improve(core, replace(problem, candidates=in_core), is_medoid)
    proved = solve_small_parts(core, is_medoid)

    # The reductions looked at the number alone, so a candidate that they dropped may yet lower the cost.
    is_medoid |= is_forced
    improve(graph, problem, is_medoid)
    return np.flatnonzero(is_medoid), proved


def _greedy(graph: Graph) -> Mask:
    """Take the candidate that covers the most of what is left, where an item with few candidates counts for more."""
    need = 1 / graph.by_item.degrees.clip(1)
    gains = graph.by_candidate.sum_of(need)
    useful = np.flatnonzero(gains)
    queue = sorted(zip((-gains[useful]).tolist(), useful.tolist()))

    # Gains only fall, so a candidate whose present gain beats all that the queue remembers is the best.
    is_medoid = np.zeros(graph.by_candidate.size, bool)
    while queue:
        _, candidate = heapq.heappop(queue)
        reached = graph.by_candidate.partners_of(candidate)
        gain = _total(need, reached)
        if gain == 0:
            continue
        if queue and gain < -queue[0][0]:
            heapq.heappush(queue, (-gain, candidate))
        else:
            is_medoid[candidate] = True
            need[reached] = 0
    return is_medoid


@kernel
def _total(need: np.ndarray, items: np.ndarray) -> float:
    total = 0.0
    for item in items:
        total += need[item]
    return total
