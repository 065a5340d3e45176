"""Decides whether k is large enough for sparse swaps, by which route, and with how many pairs.

A *pass* is k times n pairs: what it takes to assign every item.
"""

import numpy as np

from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.sampling.heavy_items import add_priority_candidates
from medoidkit.engine.sampling.on_demand import as_solution, assess, try_candidates
from medoidkit.engine.sparse.probing import has_room_for_all, probe_and_swap
from medoidkit.engine.sparse.streaming import sees_enough, stream_and_swap, streamed_pairs, swap_on_known_pairs
from medoidkit.engine.values import Values

_MANY = 128  # medoids, beyond which a sample of 8,000 items has too few for each
_MANY_NEAR_THE_LIMIT = 64  # where a result must be as good as one on the matrix
_PASSES = 3.5  # the budget far past the matrix. With 6, 100,000 embeddings took twice as long and cost 0.6% less
_MOST_PASSES = 6  # where a round has room for only some candidates. With 3.5, points, names and rows cost 2% to 4% more
_FEWEST_PASSES = 3  # the start, the near pairs, and the new medoids
_ROUNDS = 3  # at most. On 30,000 names a third and a fourth together saved 0.3%
_ROUNDS_NEAR_THE_LIMIT = 4
_NEAR_THE_LIMIT = 4.5  # times `memory`, up to which a run may spend what its matrix would take
_MATRICES = 1.15  # the budget there, which then falls off with the square of the excess


def solve_for_many(problem: Problem, values: Values, most_pairs: int | None) -> Solution | None:
    """None where samples do better: for few medoids, or with too few pairs."""
    if known := values.known_pairs():
        return swap_on_known_pairs(problem, values, *known)

    allowed = len(problem.allowed)
    excess = values.bytes_for(allowed, problem.size) / values.memory
    if values.population:  # whose own matrix is far past any limit
        excess = float("inf")
    few = _MANY_NEAR_THE_LIMIT if excess <= _NEAR_THE_LIMIT else _MANY
    if problem.k <= few or problem.free in (0, len(problem.candidates)):
        return None

    one_pass = problem.k * problem.size
    cap = float("inf") if most_pairs is None else most_pairs - one_pass - problem.size  # which may have to settle ties
    matrix_allowance = _MATRICES * values.pairs_in(allowed, problem.size) * min(1, _NEAR_THE_LIMIT / excess) ** 2
    passes = _PASSES if has_room_for_all(problem, values) else _MOST_PASSES
    budget = int(min(cap, max(passes * one_pass, matrix_allowance)))

    streamed = streamed_pairs(problem, values)
    is_cheaper = streamed <= min(_MOST_PASSES * one_pass, cap)
    if is_cheaper or (streamed <= budget and sees_enough(problem, values)):
        return stream_and_swap(problem, values)
    if budget < _FEWEST_PASSES * one_pass:
        return None
    rounds = _ROUNDS_NEAR_THE_LIMIT if excess <= _NEAR_THE_LIMIT else _ROUNDS
    pair_limit = values.requested + cap
    return _try_priority_candidates(problem, values, probe_and_swap(problem, values, budget, rounds), pair_limit)


def _try_priority_candidates(problem: Problem, values: Values, solution: Solution, pair_limit: float) -> Solution:
    """Try the nearest candidates of heavy items, which probing may skip. `pair_limit` bounds `values.requested`."""
    one_pass = problem.k * problem.size
    search_pairs = np.clip((pair_limit - values.requested - one_pass) / 2, 0, one_pass)
    priority = add_priority_candidates(problem, values, search_pairs).priority_candidates
    untried = priority[~np.isin(priority, solution.medoids)]
    if not len(untried):
        return solution

    state = assess(problem, values, solution.medoids)
    try_candidates(values, state, untried, pair_limit)
    return as_solution(problem, values, state, solution.rounds)
