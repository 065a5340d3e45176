"""Finds k medoids at a finite distance from every item, in a precomputed matrix with infinite entries.

Local search only penalizes unreachable items, so it can end with some although a feasible solution exists. Feasibility
is a set cover problem. It is solved here, and the search is restarted from the cover.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from medoidkit.engine.arrays import Positions
from medoidkit.engine.goals.binary_program import solve_binary_program
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.sampling.on_demand import assess, try_candidates
from medoidkit.engine.values import Entries, Values
from medoidkit.errors import InputError, StrandedError

_BLOCK_CELLS = 1 << 22  # of a dense matrix that are read at a time
_MAX_DESCENT_PAIRS = 1 << 27


def solve_reachable(problem: Problem, values: Values, solve: Callable[[Problem], Solution]) -> Solution:
    """Return `solve(problem)`, repaired if it leaves an item of positive weight unreachable."""
    solution = solve(problem)
    if problem.unreachable == np.inf or problem.radius < np.inf:
        return solution
    unreachable_items = _find_unreachable_items(problem, values, solution.medoids)
    if not len(unreachable_items):
        return solution

    medoids = _find_feasible_medoids(problem, values, unreachable_items)
    solution = solve(replace(problem, start=medoids[len(problem.keep) :]))
    if not len(_find_unreachable_items(problem, values, solution.medoids)):
        return solution

    # The method ignored the start or left the feasible region. Swaps that lower the sum stay inside it.
    state = assess(problem, values, medoids)
    try_candidates(values, state, problem.random.permutation(problem.candidates), values.requested + _MAX_DESCENT_PAIRS)
    pinned = replace(
        problem, keep=state.medoids, candidates=np.setdiff1d(problem.candidates, state.medoids), start=None
    )
    return solve(pinned)._replace(bound=None)


def list_reachable_pairs(problem: Problem, values: Values, items: Positions) -> Entries:
    """Return the pairs of `items` and allowed candidates at a finite distance. Both sides keep their own indices."""
    allowed = problem.allowed
    if known := values.known_pairs():
        return known[0].select(np.isin(known[0].items, items) & np.isin(known[0].candidates, allowed))

    chunks = []
    for chunk in np.array_split(items, min(len(items), 1 + len(items) * len(allowed) // _BLOCK_CELLS)):
        block = values.block(allowed, chunk)
        rows, columns = np.nonzero(block < problem.unreachable)
        chunks.append(Entries(chunk[columns], allowed[rows], block[rows, columns]))
    return Entries.joined(chunks)


def _find_unreachable_items(problem: Problem, values: Values, medoids: Positions) -> Positions:
    is_unreachable = problem.weights > 0
    if known := values.known_pairs():
        is_unreachable[known[0].items[np.isin(known[0].candidates, medoids)]] = False
    else:
        is_unreachable &= values.nearest(np.asarray(medoids), depth=1).values[:, 0] >= problem.unreachable
    return np.flatnonzero(is_unreachable)


def _find_feasible_medoids(problem: Problem, values: Values, unreachable_items: Positions) -> Positions:
    """Generate rows: cover a subset of the items, and add those that the cover misses until there are none."""
    problem.progress.stage("Finding medoids that reach every item", None)
    batch_size = problem.size if values.known_pairs() else 1 + _BLOCK_CELLS // len(problem.allowed)
    items = problem.random.permutation(np.flatnonzero(problem.weights))[:batch_size]
    while True:
        items = np.union1d(items, unreachable_items[:batch_size])
        cover = np.setdiff1d(_cover_items(problem, list_reachable_pairs(problem, values, items), items), problem.keep)
        padding = problem.random.choice(
            np.setdiff1d(problem.candidates, cover), problem.free - len(cover), replace=False
        )
        medoids = np.concatenate([problem.keep, cover, padding])
        unreachable_items = _find_unreachable_items(problem, values, medoids)
        if not len(unreachable_items):
            return medoids


def _cover_items(problem: Problem, pairs: Entries, items: Positions) -> Positions:
    """Return at most k candidates, `problem.keep` included, that reach all of the sorted `items`."""
    from scipy import sparse
    from scipy.optimize import LinearConstraint

    from medoidkit.engine.sparse.cover import find_smallest_cover
    from medoidkit.engine.sparse.graph import near_graph

    isolated_items = np.setdiff1d(items, pairs.items)
    if len(isolated_items):
        raise StrandedError(isolated_items[0])

    pairs = pairs._replace(items=np.searchsorted(items, pairs.items))
    graph = near_graph(pairs, len(items), len(problem.own))
    cover, is_smallest = find_smallest_cover(graph, replace(problem, weights=problem.weights[items]))
    if len(cover) <= problem.k:
        return cover

    is_infeasible = is_smallest
    if not is_smallest:
        is_kept = np.isin(np.arange(len(problem.own)), problem.keep)
        incidence = sparse.csr_array((np.ones(len(pairs.items)), pairs[:2]), (len(items), len(problem.own)))
        constraints = [
            LinearConstraint(incidence[~graph.reached_by(is_kept)][:, problem.candidates], 1, np.inf),
            LinearConstraint(np.ones(len(problem.candidates)), 0, problem.free),
        ]
        selected, is_infeasible = solve_binary_program(np.ones(len(problem.candidates)), constraints, optimize=False)
        if selected is not None:
            return problem.candidates[selected]

    subject = f"k={problem.k} allowed medoids that are at a finite distance from every item"
    verdict = f"There are no {subject}" if is_infeasible else f"The search for {subject} timed out; some may exist"
    raise InputError(f"{verdict}. Raise k; method='cover' with a large max_distance finds how many are needed.")
