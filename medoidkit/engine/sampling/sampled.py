"""Our method past the matrix: solve a well-chosen weighted sample, then refine on all items.

1. A small uniform sample gives rough medoids, and a pass over all items gives each item's cost under them.
2. A large sample, drawn by that cost so that it holds the far items, is solved with FasterPAM.
3. A shortlist of candidates grows over some rounds, and the medoids are swapped within it (see `shortlist`).
4. If that was judged on a weighted panel, as there are too many items, the last swaps are judged on all of them.

If the items are themselves a panel of a population, step 4 is not repeated on that. It would take two more passes over
the shards, and on a million rows, points and names it saved at most 0.04%.

A *pass* compares every item with k medoids.
"""

import numpy as np

from medoidkit.engine.local.restarts import Plan
from medoidkit.engine.local.swap import State
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.sampling.coreset import draw, largest_sample, sample_pairs, solve_sample, whole_size
from medoidkit.engine.sampling.heavy_items import HEAVY_ITEM_BUDGET_FRACTION, add_priority_candidates
from medoidkit.engine.sampling.on_demand import as_solution, assess, try_candidates
from medoidkit.engine.sampling.shortlist import LONGEST, Shortlist
from medoidkit.engine.values import Values
from medoidkit.errors import require

# These were set on the `sampled` and `million` benchmarks: names, table rows and reads, with k from 10 to 100.
_PLAN = Plan(restarts=3)
_SMALL_SAMPLE = 1500  # items of step 1
_SMALL_SAMPLE_SHARE = 100  # which takes at most one in so many of the spare pairs
_LARGE_SAMPLE = 8192  # items of step 2
_LARGE_SAMPLE_SHARE = 5
_ITEMS_A_MEDOID = 8  # the fewest that a sample should hold
_PANEL = 50_000  # items of step 3
_LAST_CANDIDATES = 16  # runners-up that step 4 tries, beside a quarter as many costly items
_LAST_PAIRS_AN_ITEM = 4 * _LAST_CANDIDATES  # for those candidates, and for the items that their swaps move
_MATRIX_THOUSANDTHS = 118  # of all pairs, that the default budget allows: just under 12%
_MOST_SAMPLE_PAIRS = 70_000_000  # that the default budget allows for steps 1 to 3, whatever the number of items

_CHECKS = 64  # pairs left for the checks that are made of any metric


def sampled(problem: Problem, values: Values, most_pairs: int | None, largest: int | None) -> Solution:
    """With at most so many pairs, and samples of at most so many items."""
    one_pass = problem.k * problem.size
    budget = most_pairs or _default_budget(problem, values)
    least = one_pass + sample_pairs(problem, values, problem.k) + _CHECKS
    require(
        budget >= least,
        f"max_evaluations={budget:,} cannot even assign {problem.size:,} distinct items to {problem.k} medoids. "
        f"Allow at least {least:,}.",
    )
    problem.progress.stage("Sampling and refining", budget - one_pass)

    # A last pass may have to assign every item, or settle its ties.
    limit = values.requested + budget - one_pass - _CHECKS
    problem = add_priority_candidates(problem, values, HEAVY_ITEM_BUDGET_FRACTION * (budget - least))
    return _Run(problem, values, limit, largest).solve()


def _default_budget(problem: Problem, values: Values) -> int:
    """Under an eighth of the matrix while that is cheap, then a fixed number of pairs an item."""
    passes = (3 * problem.k + _LAST_PAIRS_AN_ITEM) * problem.size
    smallest_sample = min(whole_size(problem), max(_SMALL_SAMPLE, _ITEMS_A_MEDOID * problem.k))
    least = passes + sample_pairs(problem, values, smallest_sample)
    most = passes + problem.k * _PANEL + _MOST_SAMPLE_PAIRS
    share = values.pairs_in(len(problem.allowed), problem.size) * _MATRIX_THOUSANDTHS // 1000
    return max(least, min(share, most))


class _Run:
    """The steps, each of which is left out if `values.requested` would pass `limit`."""

    def __init__(self, problem: Problem, values: Values, limit: int, largest: int | None) -> None:
        self.problem = problem
        self.values = values
        self.limit = limit
        self.largest = largest

    @property
    def spare(self) -> int:
        return self.limit - self.values.requested

    def solve(self) -> Solution:
        problem = self.problem
        values = self.values
        one_pass = problem.k * problem.size
        size = self._sample_size(self.spare)
        can_refine = self.spare >= 1.5 * one_pass
        if not can_refine or size == whole_size(problem) or not problem.free:
            return solve_sample(problem, values, size, _PLAN)

        size = self._sample_size((self.spare - one_pass) / _SMALL_SAMPLE_SHARE, _SMALL_SAMPLE)
        rough = assess(problem, values, solve_sample(problem, values, size, _PLAN).medoids)

        # The shortlist's table of float64 values may take half of the memory.
        panel_size = min(_PANEL, 1 + values.memory // (16 * (problem.k + LONGEST)))
        panel, weights = draw(problem, panel_size, rough)
        last_step = 0 if len(panel) == problem.size else one_pass + _LAST_PAIRS_AN_ITEM * problem.size
        reserved = last_step + problem.k * len(panel)

        affords_shortlist = self.spare > reserved
        pairs = (self.spare - reserved) / _LARGE_SAMPLE_SHARE if affords_shortlist else self.spare
        size = self._sample_size(pairs, max(_LARGE_SAMPLE, _ITEMS_A_MEDOID * problem.k))
        found = solve_sample(problem, values, size, _PLAN, rough)
        if not affords_shortlist or self.spare < reserved:
            return found._replace(rounds=2)

        shortlist = Shortlist(problem, values, panel, weights)
        state = shortlist.refine(found.medoids, self.spare - last_step)
        if last_step:
            state = min(assess(problem, values, state.medoids), rough, key=lambda each: each.cost)
            self._last_swaps(state, shortlist)
        return as_solution(problem, values, state, rounds=3)

    def _sample_size(self, pairs: float, wanted: int | None = None) -> int:
        affordable = largest_sample(self.problem, self.values, pairs)
        size = min(affordable, wanted or affordable, self.largest or affordable)
        return max(self.problem.k, size)

    def _last_swaps(self, state: State, shortlist: Shortlist) -> None:
        """Try the runners-up on all items, after the few items that bear most cost, which a panel may have missed."""
        problem = self.problem
        items = problem.candidates[problem.own[problem.candidates] >= 0]
        borne = (problem.weights * state.d1)[problem.own[items]]
        costliest = items[np.argsort(-borne)[: _LAST_CANDIDATES // 4]]
        try_candidates(self.values, state, np.append(costliest, shortlist.runners_up(_LAST_CANDIDATES)), self.limit)
