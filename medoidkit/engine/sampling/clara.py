"""CLARA: PAM on samples that carry the best medoids forward (Kaufman and Rousseeuw, 1990)."""

from dataclasses import replace

import numpy as np

from medoidkit.engine.arrays import Positions
from medoidkit.engine.local.restarts import Plan
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.sampling.coreset import any_medoids, sample_pairs, solve_stored, store_sample, whole_size
from medoidkit.engine.sampling.heavy_items import add_priority_candidates
from medoidkit.engine.sampling.on_demand import as_solution, judge
from medoidkit.engine.values import Values


def clara(problem: Problem, values: Values, samples: int, sample_size: int, plan: Plan) -> Solution:
    """The best of so many samples' medoids, each judged on all items."""
    if sample_size >= whole_size(problem):
        samples = 1
        sample_size = whole_size(problem)
    pairs_each = sample_pairs(problem, values, sample_size) + problem.k * problem.size
    problem.progress.stage("Solving samples", samples * pairs_each)

    if sample_size < whole_size(problem):
        problem = add_priority_candidates(problem, values)
    carried = any_medoids(problem) if problem.start is None else np.append(problem.keep, problem.start)
    found = _solve_sample(problem, values, sample_size, plan, carried)
    best = judge(problem, values, found.medoids)
    cut_short = found.cut_short

    for _ in range(samples - 1):
        found = _solve_sample(replace(problem, start=None), values, sample_size, plan, best.medoids)
        cut_short |= found.cut_short
        if set(found.medoids) != set(best.medoids):
            best = min(best, judge(problem, values, found.medoids), key=lambda state: state.cost)
    return as_solution(problem, values, best, samples)._replace(cut_short=cut_short)


def _solve_sample(problem: Problem, values: Values, size: int, plan: Plan, carried: Positions) -> Solution:
    stored, weights = store_sample(problem, values, size, carried)

    # A carried medoid counts as an item of the sample, which helps it to stay.
    own = problem.own[carried]
    undrawn = own[(own >= 0) & (weights[own] == 0)]
    if size < problem.size and weights.any():
        weights[undrawn] = np.median(weights[weights > 0])
    return solve_stored(problem, stored, weights, plan)
