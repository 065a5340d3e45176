"""Clustering within a radius, heaviest first: an item that no earlier medoid reaches becomes a medoid itself.

This is Hartigan's leader algorithm (1975), after which every item goes to its nearest medoid. Items are taken in
batches, so that the values can use an index and all cores, but the answer is that of taking them one by one.
No graph of near pairs is held: a batch is cut down until a sample shows that it has few.
"""

import math

import numpy as np

from medoidkit.engine.arrays import Mask, Positions
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.values import Entries, Values
from medoidkit.errors import StrandedError
from medoidkit.jit import kernel

_SMALLEST_BATCH = 32  # items; all their pairs are computed without a look at how many are near
_GROWTH = 2  # from one batch to the next
_SPARSE_GROWTH = 6  # where most of a batch became medoids, so that few of its own pairs were wasted
_MOST_NEIGHBOURS = 8  # of a mean item among those that are settled together
_BYTES_PER_PAIR = 224  # four times what a near pair takes, since their number is only estimated
_SAMPLE_HITS = 32  # near pairs that a sample should show if the whole would just fill the memory


def leaders(problem: Problem, values: Values) -> Solution:
    search = _Search(problem, values)
    queue = _by_falling_weight(problem)
    problem.progress.stage("Finding medoids", None)

    size = _SMALLEST_BATCH
    while len(queue):
        new_medoids = search.visit(queue[:size])
        queue = queue[size:]
        size *= _SPARSE_GROWTH if 2 * new_medoids > size else _GROWTH
        size = min(size, max(_SMALLEST_BATCH, _most_pairs(values) // _MOST_NEIGHBOURS))

    search.compare(np.flatnonzero(~problem.must_be_reached()))
    return Solution(search.medoids, rounds=1, ties=search.ties())


def _by_falling_weight(problem: Problem) -> Positions:
    """The items that need a medoid. Equal weights come in a random order, and unfit items last."""
    shuffled = problem.random.permutation(np.flatnonzero(problem.must_be_reached()))
    order = shuffled[np.argsort(-problem.weights[shuffled], kind="stable")]
    is_unfit = problem.candidate_of_items(problem.reserves)[order] >= 0
    return np.append(order[~is_unfit], order[is_unfit])


class _Search:
    """The medoids so far, and the nearest of them for each item that has been visited."""

    def __init__(self, problem: Problem, values: Values) -> None:
        self.problem = problem
        self.values = values
        self.itself = problem.candidate_of_items(np.append(problem.allowed, problem.reserves))

        self.medoids = np.zeros(0, np.intp)
        self.is_medoid = np.zeros(problem.size + 1, bool)  # medoids that are no item land in the spare last cell
        self.followers = np.zeros(0, np.intp)
        self.nearest: list[Entries] = []
        self._add(problem.keep)

    def visit(self, batch: Positions) -> int:
        """Give each of these items a medoid. Returns how many new ones that took."""
        known = len(self.medoids)
        batch = batch[~self.is_medoid[batch]]
        waiting = self._without(batch, self.compare(batch).items)

        while len(waiting):
            count = self._sparse_prefix(waiting)
            chosen = self._choose(waiting[:count])
            self._add(chosen)
            waiting = waiting[count:]
            waiting = waiting[~self.is_medoid[waiting]]
            waiting = self._without(waiting, self._nearest_within(chosen, waiting).items)

        self.followers = np.append(self.followers, batch[~self.is_medoid[batch]])
        self.compare(self.followers, first_slot=known)  # a later medoid may be nearer
        return len(self.medoids) - known

    def compare(self, items: Positions, first_slot: int = 0) -> Entries:
        """Find and note these items' nearest medoids within the radius, from a slot on."""
        found = self._nearest_within(self.medoids[first_slot:], items)
        self.nearest.append(found._replace(candidates=found.candidates + first_slot))
        return found

    def ties(self) -> Entries:
        found = Entries.joined(self.nearest)
        found = found.select(~self.is_medoid[found.items]).least(self.problem.size)

        own = self.problem.own[self.medoids]
        slots = np.flatnonzero(own >= 0)
        return Entries.joined([found, Entries(own[slots], slots, np.zeros(len(slots)))])

    def _add(self, medoids: Positions) -> None:
        self.medoids = np.append(self.medoids, medoids)
        self.is_medoid[self.problem.own[medoids]] = True

    def _without(self, items: Positions, reached: Positions) -> Positions:
        is_reached = np.zeros(self.problem.size, bool)
        is_reached[reached] = True
        return items[~is_reached[items]]

    def _sparse_prefix(self, items: Positions) -> int:
        """How many of the first items have few near pairs among them."""
        count = len(items)
        while count > _SMALLEST_BATCH:
            step = math.isqrt(count)
            proposals = self._proposals(items[:count:step])
            hits = self.values.within(
                self.problem.inclusion_radius, proposals[proposals >= 0], items[step // 2 : count : step]
            )
            if len(hits.items) <= _MOST_NEIGHBOURS:  # the sample has about as many pairs as there are items
                break
            count //= 2
        return count

    def _choose(self, items: Positions) -> Positions:
        """The medoids that these items need, which none of the earlier medoids reaches."""
        proposals = self._proposals(items)
        proposers = np.flatnonzero(proposals >= 0)
        near = self.values.within(self.problem.inclusion_radius, proposals[proposers], items)

        turn_of = np.empty(self.problem.size, np.intp)
        turn_of[items] = np.arange(len(items))
        turns = turn_of[near.items]
        rivals = proposers[near.candidates]
        earlier = np.flatnonzero(rivals < turns)
        earlier = earlier[np.argsort(turns[earlier])]

        leads = np.ones(len(items), bool)
        _strike_followers(turns[earlier], rivals[earlier], leads)
        is_stranded = leads & (proposals < 0)
        if is_stranded.any():
            raise StrandedError(int(items[is_stranded.argmax()]))

        is_chosen = np.zeros(len(self.problem.own), bool)
        is_chosen[proposals[leads]] = True
        return np.flatnonzero(is_chosen)

    def _proposals(self, items: Positions) -> Positions:
        """The medoid that each item would add: itself, or else its nearest candidate within the radius, or -1."""
        proposals = self.itself[items]
        if (proposals >= 0).all():
            return proposals

        for candidates in self.problem.candidates, self.problem.reserves:
            lacking = np.flatnonzero(proposals < 0)
            found = self._nearest_within(candidates, items[lacking])
            first = np.full(self.problem.size, len(candidates))
            np.minimum.at(first, found.items, found.candidates)
            proposals[lacking] = np.append(candidates, -1)[first[items[lacking]]]
        return proposals

    def _nearest_within(self, candidates: Positions, items: Positions) -> Entries:
        return nearest_within(self.values, self.problem.inclusion_radius, candidates, items, self.problem.size)


def nearest_within(values: Values, radius: float, candidates: Positions, items: Positions, size: int) -> Entries:
    """The nearest candidates within the radius, for some of `size` items, in as many parts as the memory asks for."""
    if not len(candidates) or not len(items):
        return Entries.joined([])

    parts = min(len(items), 1 + _estimate_pairs(values, radius, candidates, items) // _most_pairs(values))
    found = (values.within(radius, candidates, items[part::parts]) for part in range(parts))
    return Entries.joined([each.least(size) for each in found])


def _most_pairs(values: Values) -> int:
    return max(_SMALLEST_BATCH**2, values.memory // _BYTES_PER_PAIR)


def _estimate_pairs(values: Values, radius: float, candidates: Positions, items: Positions) -> int:
    """About how many pairs are near, if they could be too many; otherwise 0."""
    most_pairs = _most_pairs(values)
    pairs = len(candidates) * len(items)
    if pairs <= most_pairs:
        return 0

    step = max(2, math.isqrt(most_pairs // _SAMPLE_HITS))
    some_candidates = candidates[::step]
    some_items = items[:: min(step, 1 + len(items) // _SMALLEST_BATCH)]
    sampled = len(some_candidates) * len(some_items)
    if sampled > most_pairs:
        hits = _estimate_pairs(values, radius, some_candidates, some_items)
    else:
        hits = len(values.within(radius, some_candidates, some_items).items)
    return hits * pairs // sampled


@kernel
def _strike_followers(turns: Positions, rivals: Positions, leads: Mask) -> None:
    """The pairs come by rising turn, and a rival is earlier, so whether it leads is known by then."""
    for pair in range(len(turns)):
        if leads[rivals[pair]]:
            leads[turns[pair]] = False
