"""Refines medoids within a shortlist of candidates, whose values for a weighted panel of items are all kept.

Each round scores many candidates on a few items of the panel, and the better ones on more. The best join the shortlist,
and the medoids are then swapped freely within it, which costs no further pairs.
"""

from dataclasses import replace

import numpy as np

from medoidkit.engine.arrays import Positions, Weights
from medoidkit.engine.exact.perturbation import Search, lowest_changes
from medoidkit.engine.local.swap import State, empty_state, start_state, tally
from medoidkit.engine.problem import Problem
from medoidkit.engine.sampling.coreset import depths, draw, mostly_items, places
from medoidkit.engine.sampling.on_demand import most_cells
from medoidkit.engine.values import Values

# These were set on the `sampled` benchmark, for the lowest cost within 12% of the pairs.
LONGEST = 600  # candidates that join the shortlist in all
_ROUNDS = 6
_SCREENS = 512, 2048  # the items that a candidate is scored on, first and then if it does well
_SEARCH_PASSES = 5  # over the shortlist, that the random search may spend in a round
_COSTLY_SHARE = 16  # one in so many of a round's joiners is tried first for the cost that it bears


class Shortlist:
    """`panel` holds items in rising order, and `weights` makes them stand for all."""

    def __init__(self, problem: Problem, values: Values, panel: Positions, weights: Weights) -> None:
        self.values = values
        self.panel = panel
        self.block_cells = most_cells(values, problem.size)

        place_of = np.full(problem.size + 1, -1)
        place_of[panel] = np.arange(len(panel))
        self.problem = replace(problem, weights=weights, own=place_of[problem.own])
        """On the items of the panel."""

        self.pool = problem.candidates
        if mostly_items(problem):
            self.pool = np.union1d(self.pool[self.problem.own[self.pool] >= 0], problem.priority_candidates)

    def refine(self, medoids: Positions, pairs: int) -> State:
        """Spend about this many pairs, and no more. Returns the panel's state under the best medoids."""
        size = len(self.panel)
        pairs -= len(medoids) * size
        joiners = min(LONGEST, pairs // (2 * size)) // _ROUNDS  # half of the pairs go to screening
        table = np.empty((len(medoids) + _ROUNDS * joiners, size))
        table[: len(medoids)] = self.values.block(medoids, self.panel)

        self.listed = medoids
        self.table = table.view()
        self.table.flags.writeable = False
        self.state = start_state(self.table, np.arange(len(medoids)), self.problem.weights, len(self.problem.keep))

        for _ in range(_ROUNDS if joiners else 0):
            joining = self._screen(joiners, pairs // _ROUNDS - joiners * size)
            if not len(joining):
                break
            table[len(self.listed) : len(self.listed) + len(joining)] = self.values.block(joining, self.panel)
            self.listed = np.append(self.listed, joining)
            self._swap_within_list()
        return self.state._replace(medoids=self.listed[self.state.medoids])

    def runners_up(self, count: int) -> Positions:
        """The listed candidates that came closest to being medoids."""
        rows = np.setdiff1d(np.arange(len(self.listed)), self.state.medoids)
        changes = lowest_changes(self.table, self.state, rows)
        return self.listed[rows[np.argsort(changes)[:count]]]

    def _swap_within_list(self) -> None:
        pinned = self.state.pinned
        rows = np.arange(pinned, len(self.listed))
        on_list = replace(self.problem, keep=np.arange(pinned), candidates=rows, own=self.problem.own[self.listed])

        search = Search(self.table, on_list, self.state.medoids)
        search.polish(self.state.medoids, rows)
        search.perturb(rows, _SEARCH_PASSES * len(rows) * search.visit_work)
        self.state = search.best

    def _screen(self, count: int, pairs: int) -> Positions:
        """So many promising candidates, found with about so many pairs."""
        pool = self._by_prospect(self.pool[~np.isin(self.pool, self.listed)], count)
        for screen in _SCREENS:
            affordable = pairs // len(_SCREENS) // min(screen, len(self.panel))
            pool = pool[: max(count, affordable)]
            if len(pool) > count:
                pool = self._by_score(pool, screen)
        return pool[:count]

    def _by_prospect(self, pool: Positions, count: int) -> Positions:
        """In a random order that costs no pairs.

        Items near a medoid are the likeliest to replace it, and those that bear much cost to win one of their own.
        """
        state = self.state
        in_panel = np.flatnonzero(self.problem.own[pool] >= 0)
        own = self.problem.own[pool[in_panel]]

        depth = np.ones(len(pool))
        depth[in_panel] = depths(state.first[own], state.d1[own])
        costliest = np.argsort(-(state.weights * state.d1)[own])[: 1 + count // _COSTLY_SHARE]
        depth[in_panel[costliest]] = 0
        depth[np.isin(pool, self.problem.priority_candidates)] = 0
        return pool[np.argsort(depth**2 * self.problem.random.random(len(pool)))]

    def _by_score(self, pool: Positions, screen: int) -> Positions:
        """The most promising first, but mixed, so that no cluster's candidates crowd out all others."""
        state = self.state
        items, weights = draw(self.problem, screen, state)
        sample = empty_state(state.medoids, weights, state.pinned, float)
        sample.first[:] = state.first[items]
        sample.d1[:] = state.d1[items]
        sample.d2[:] = state.d2[items]
        tally(sample)

        blocks = min(len(pool), 1 + len(pool) * len(items) // self.block_cells)
        changes = []
        clusters = []
        for some in np.array_split(pool, blocks):
            rows = self.values.block(some, self.panel[items])
            own = self.problem.own[some]
            clusters.append(np.where(own >= 0, state.first[own], sample.first[rows.argmin(axis=1)]))

            # A candidate that was drawn too would claim the saving of all the items that it stands for.
            _, row, column = np.intersect1d(own, items, return_indices=True)
            own_share = state.weights[own[row]] / np.maximum(weights[column], 1e-300)
            rows[row, column] = sample.d1[column] * (1 - own_share)
            rows.flags.writeable = False
            changes.append(lowest_changes(rows, sample, np.arange(len(some))))

        order = np.argsort(np.concatenate(changes), kind="stable")
        ahead_in_cluster = places(np.concatenate(clusters)[order])
        turns = np.arange(len(pool)) + self.problem.k * ahead_in_cluster
        return pool[order][np.argsort(turns, kind="stable")]
