"""Finds the pairs within a radius by the least work: through the metric's index, by pivots, or from all pairs."""

from collections.abc import Callable

import numpy as np

from medoidkit.engine.arrays import Costs
from medoidkit.engine.values import Entries
from medoidkit.execution.jobs import Job
from medoidkit.items.containers import Positions
from medoidkit.values.lookup import Lookup, index_of
from medoidkit.values.pairs import Pairs
from medoidkit.values.pivots import PIVOTS, Pivots
from medoidkit.values.reducers import Within

_NEAR_PAIR_BYTES = 56  # the most that one pair within a radius costs while it is gathered and indexed

_FEWEST_ITEMS = 32  # for which an index is built
_FEWEST_PAIRS = 4096  # likewise; and so many near ones are kept however small `memory` is
_PIECES = 16  # into which a job on an index can be cut at least, so that the workers end together
_PIECE_ITEMS = 64, 8192  # the fewest and most items that such a piece must have

_COSTLY = 4096  # a metric whose tiling is content with so few pairs is slow enough for pivots to pay
_PATIENCE = 4  # pivots are computed once the pairs asked for are so many times their own, which bounds the loss
_CALLS_PER_BLOCK = 16  # the overhead of a call is taken to be this fraction of the smallest worthwhile block
_WORTH_PIVOTS = 0.5  # the share of the work that may be left
_SUSPECTS_AT_ONCE = 1 << 20


class Neighbours:
    """The near pairs of two collections. In its `Entries`, `candidates` are places among those that were passed."""

    def __init__(self, pairs: Pairs) -> None:
        self.pairs = pairs
        self._asked = 0
        self._pivots: Pivots | None = None

    def within(self, radius: float, candidates: np.ndarray, items: Positions) -> Entries:
        """Every pair up to the radius."""
        if not len(candidates) or not len(items):
            return Entries.joined([])
        if not (self.pairs.symmetric and len(candidates) == len(items) and np.array_equal(candidates, items)):
            return self._search(radius, candidates, items, below_diagonal=False)

        order = np.argsort(candidates)
        rising = candidates[order]
        half = self._search(radius, rising, rising, below_diagonal=True)
        half = half._replace(candidates=rising[half.candidates])
        half = half.select(half.items > half.candidates)

        place_of = np.empty(len(self.pairs.items), np.uint32)
        place_of[rising] = order
        below = Entries(half.items, place_of[half.candidates], half.values)
        above = Entries(half.candidates.astype(np.uint32), place_of[half.items], half.values)
        own = Entries(rising.astype(np.uint32), order.astype(np.uint32), np.zeros(len(order)))
        return Entries.joined([below, above, own])

    def nearest_by_index(self, radius: float, candidates: np.ndarray, items: Positions) -> Entries | None:
        """Each item's nearest candidates, if they are within the radius; None if the metric has no index of them."""
        job = self._lookup(radius, candidates, items, least=True)
        return None if job is None else self.pairs.entries([job])

    def _search(self, radius: float, candidates: np.ndarray, items: Positions, below_diagonal: bool) -> Entries:
        pairs = self.pairs

        def check(found: int) -> None:
            what = "Keeping the pairs within max_distance found so far"
            size = found * _NEAR_PAIR_BYTES * (2 if below_diagonal else 1)
            if found > _FEWEST_PAIRS:
                pairs.runtime.reserve(size, what, "choose a smaller radius, or a k")

        job = self._lookup(radius, candidates, items, below_diagonal=below_diagonal)
        if job is not None:
            return pairs.entries([job], check)
        if self._pivots_pay(radius, candidates, items):
            return self._by_pivots(radius, candidates, np.asarray(items), below_diagonal, check)
        strips = pairs.mirrored_strips if below_diagonal else pairs.strips
        return pairs.entries(strips(Within(radius), items, candidates), check)

    def _lookup(self, radius: float, candidates: np.ndarray, items: Positions, **options: bool) -> Job | None:
        if len(items) < _FEWEST_ITEMS or len(items) * len(candidates) < _FEWEST_PAIRS:
            return None
        index = index_of(self.pairs.evaluator, candidates, radius)
        if index is None:
            return None

        piece_items = int(np.clip(len(items) // _PIECES, *_PIECE_ITEMS))
        effort = max(1, self.pairs.runner.fewest_pairs // piece_items)
        in_memory_order = items if isinstance(items, range) else np.sort(items)
        return Job(Lookup(radius, index=index, **options), in_memory_order, candidates, effort=effort)

    def _pivots_pay(self, radius: float, candidates: np.ndarray, items: Positions) -> bool:
        pairs = self.pairs
        if not (pairs.symmetric and pairs.metric.triangle and pairs.runner.fewest_pairs <= _COSTLY):
            return False
        self._asked += len(candidates) * len(items)
        if self._asked < _PATIENCE * PIVOTS * len(pairs.items):
            return False

        if self._pivots is None:
            self._pivots = Pivots(self._distances_to)
        overhead = pairs.runner.fewest_pairs / _CALLS_PER_BLOCK / len(items)
        return overhead + self._pivots.share_left(radius, candidates, np.asarray(items)) < _WORTH_PIVOTS

    def _distances_to(self, pivot: int) -> Costs:
        row = np.empty((1, len(self.pairs.items)))
        self.pairs.fill(row, range(row.size), np.array([pivot]), by_medoid=True)
        return row[0]

    def _by_pivots(
        self,
        radius: float,
        candidates: np.ndarray,
        items: np.ndarray,
        below_diagonal: bool,
        check: Callable[[int], None],
    ) -> Entries:
        """A job for each candidate, with the items that the pivots leave it."""
        assert self._pivots
        parts = []
        jobs = []
        waiting = 0
        for place, suspects in enumerate(self._pivots.suspects(radius, candidates, items)):
            wanted = suspects[suspects > candidates[place]] if below_diagonal else suspects
            if len(wanted):
                jobs.append(Job(Within(radius), wanted, candidates[place : place + 1], place))
                waiting += len(wanted)

            if waiting >= _SUSPECTS_AT_ONCE or place == len(candidates) - 1:
                parts.append(self.pairs.entries(jobs))
                check(sum(len(part.items) for part in parts))
                jobs = []
                waiting = 0
        return Entries.joined(parts)
