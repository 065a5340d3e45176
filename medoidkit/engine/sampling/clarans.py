"""CLARANS: randomised search (Ng and Han, 2002), trying each candidate against all medoids at once."""

from dataclasses import replace

import numpy as np

from medoidkit.engine.arrays import Positions
from medoidkit.engine.local.starts import Lookup, start
from medoidkit.engine.local.swap import State
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.sampling.coreset import depths
from medoidkit.engine.sampling.heavy_items import add_priority_candidates
from medoidkit.engine.sampling.on_demand import as_solution, judge, try_on_all
from medoidkit.engine.values import Values

_EVEN_ODDS = 0.001  # added to the squared depth, so that the innermost few percent of a cluster have like odds


def clarans(problem: Problem, values: Values, init: str, restarts: int, neighbors: int) -> Solution:
    """The best of several descents, each of which ends when `neighbors` candidates in a row have failed."""
    problem.progress.stage("Trying candidates", None)
    neighbors = min(neighbors, len(problem.candidates))
    problem = add_priority_candidates(problem, values)

    best, best_swaps = _descend(problem, values, init, neighbors)
    for _ in range(restarts - 1):
        state, swaps = _descend(replace(problem, start=None), values, init, neighbors)
        if state.cost < best.cost:
            best = state
            best_swaps = swaps
    return as_solution(problem, values, best, best_swaps)


def _descend(problem: Problem, values: Values, init: str, neighbors: int) -> tuple[State, int]:
    state = judge(problem, values, start(init, problem, Lookup.on_demand(values)))

    failed = problem.candidates[:0]
    swaps = len(try_on_all(values, state, problem.priority_candidates))
    while problem.free and len(failed) < neighbors:
        some = _draw(problem, state, failed, neighbors - len(failed))
        swapped = try_on_all(values, state, some)
        if not swapped:
            break
        failed = some[swapped[-1] + 1 :]
        swaps += len(swapped)
    return state, swaps


def _draw(problem: Problem, state: State, failed: Positions, count: int) -> Positions:
    """Random candidates, with better odds for those near a medoid, which are the likeliest to replace it."""
    is_open = np.zeros(len(problem.own), bool)
    is_open[problem.candidates] = True
    is_open[failed] = False
    is_open[state.medoids] = False
    pool = np.flatnonzero(is_open)

    own = problem.own[pool]
    depth = np.ones(len(pool))
    depth[own >= 0] = depths(state.first[own[own >= 0]], state.d1[own[own >= 0]])
    turns = (depth**2 + _EVEN_ODDS) * problem.random.random(len(pool))
    return pool[np.argsort(turns)[:count]]
