"""The search for medoids under a capacity, on a matrix.

A descent takes turns between the cheapest flow and the best centre of each cluster. A walk replaces a medoid at random
and descends, again and again. A flow costs no more than any packing, so only one that beats the best is packed.
"""

import heapq
from typing import NamedTuple

import numpy as np

from medoidkit.engine.arrays import Costs, Mask, Matrix, Positions, Weights
from medoidkit.engine.goals.members import END
from medoidkit.engine.goals.packing import Packing, empty_packing, pack, round_flow
from medoidkit.engine.goals.transport import (
    ROUNDING,
    Flow,
    empty_flow,
    finish_flow,
    place_by_price,
    route_excess,
    transport,
)
from medoidkit.engine.local.fasterpam import SLICE
from medoidkit.engine.local.swap import TOLERANCE
from medoidkit.engine.problem import Problem
from medoidkit.jit import inline, kernel

# Checked on the `goals` benchmark, where twice the work gains little. Work counts values read.
_WORK_BY_SIZE = 20  # times the cube of the items: an integer programme's time grows at least as fast
_LEAST_WORK = 3e5
_MOST_WORK = 3e7
_PASSES = 6  # over the matrix, where that is more
_NEAR_SHARE = 0.6  # of the kicks, which take a medoid's successor from its own cluster
_DEVIATION = 0.05  # over k: the share by which a flow may cost more than the best, and the walk still go on from it
_TRIAL_ROUNDS = 8  # of packing, for medoids on trial
_LAST_ROUNDS = 60  # and for the final ones
_PACKED_ON_TRIAL = 500  # positions; among more, a flow's few split items matter little
_MOVERS_A_SLOT = 16, 128  # the positions that the last packing may move: at first, and if that leaves overflow

_KICKS_A_CALL = 256
_FLOW_CHUNK_WORK = 1 << 22  # distances read between two progress updates
_REMEMBERED = 1 << 14  # sets of medoids
_SPARE_PIECES = 8  # for each slot. Without ties, a flow splits fewer than k items


class Loads(NamedTuple):
    """What must be fitted into the clusters, in the rows and columns of a matrix."""

    items: Positions
    """For each position."""
    weights: Weights
    """For each position."""
    home: Positions
    """For each candidate, the position that must be in its cluster; END for none."""
    capacity: float
    splits: bool
    """Whether any flow will do as it is: all weights are 0 or 1, or the items are only a sample."""


class _Walk(NamedTuple):
    weights: Weights
    home: Positions
    pinned: int
    candidates: Positions
    candidate_of: Positions
    """For each item; END if it is none."""
    outsiders: Positions
    """The candidates that are no items."""
    packs: bool
    is_medoid: Mask
    current: Positions
    current_price: Costs
    best: Positions
    best_price: Costs
    best_cost: Costs
    keys: np.ndarray
    """A random word for each candidate. Their sum names a set of medoids."""
    seen: np.ndarray
    gathered_items: Positions
    gathered_amounts: Weights


class Balancer:
    """Finds medoids, and then each position's slot. `price` passes on what one matrix has taught to the next."""

    def __init__(self, matrix: Matrix, problem: Problem, loads: Loads, medoids: Positions, price: Costs) -> None:
        self.matrix = matrix
        self.problem = problem
        self.flow = empty_flow(problem.k, problem.size, _SPARE_PIECES * problem.k)
        self.packing = empty_packing(problem.k, problem.size, loads.items, loads.weights, loads.capacity)
        self.splits = loads.splits
        self.walk = _Walk(
            weights=np.bincount(loads.items, loads.weights, problem.size).astype(float),
            home=loads.home,
            pinned=len(problem.keep),
            candidates=problem.candidates,
            candidate_of=problem.candidate_of_items(problem.candidates),
            outsiders=problem.candidates[problem.own[problem.candidates] < 0],
            packs=not loads.splits and len(loads.items) <= _PACKED_ON_TRIAL,
            is_medoid=np.zeros(len(matrix), bool),
            current=medoids.copy(),
            current_price=price.copy(),
            best=medoids.copy(),
            best_price=price.copy(),
            best_cost=np.full(1, np.inf),
            keys=problem.random.integers(1, 1 << 40, len(matrix)),
            seen=np.zeros(_REMEMBERED, np.int64),
            gathered_items=np.zeros(problem.size + 1, np.intp),
            gathered_amounts=np.zeros(problem.size + 1),
        )

    @property
    def medoids(self) -> Positions:
        return self.walk.best

    @property
    def price(self) -> Costs:
        return self.walk.best_price

    def search(self) -> None:
        problem = self.problem
        flow = self.flow
        problem.progress.stage("Balancing clusters", None, "trials")
        no_kicks = np.zeros((1, 0, 3))
        _kick_and_descend(self.matrix, flow, self.packing, self.walk, no_kicks, 0.0)
        if problem.free in (0, len(problem.candidates)):
            return

        by_size = np.clip(_WORK_BY_SIZE * float(problem.size) ** 3, _LEAST_WORK, _MOST_WORK)
        budget = max(by_size, _PASSES * self.matrix.size)
        while flow.work[0] < budget:
            draws = problem.random.random((_KICKS_A_CALL, 2, 3))
            until = float(min(budget, flow.work[0] + SLICE))
            problem.progress.advance(_kick_and_descend(self.matrix, flow, self.packing, self.walk, draws, until))

    def slots(self, work_factor: float = 1.0) -> Positions | None:
        """Return each position's cluster under the best medoids, or None if no feasible assignment was found.

        The reported progress total is `work_factor` times the work of this call, to include later calls.
        """
        packing = self.packing
        if self.splits:
            self._round(work_factor)
            return packing.units.slot

        cost = self.walk.best_cost[0] if self.walk.packs else np.inf
        for movers in _MOVERS_A_SLOT:
            self._round(work_factor)
            count = max(_PACKED_ON_TRIAL, movers * self.problem.k)
            most_regret = np.partition(packing.regret, count)[count] if count < len(packing.regret) else np.inf
            cost = pack(self.matrix, self.flow, packing, float(most_regret), float(cost), _LAST_ROUNDS)
            if cost < np.inf:
                return packing.best

        if not self._spread_by_weight():
            return None
        packing.best[:] = packing.units.slot
        pack(self.matrix, self.flow, packing, float(most_regret), np.inf, _LAST_ROUNDS)
        return packing.best

    def compute_rounded_slots(self) -> Positions:
        """Return each position's cluster in the rounded flow of the best medoids. Clusters may overflow."""
        self._round(1.0)
        return self.packing.units.slot

    def _spread_by_weight(self) -> bool:
        """Heaviest first, put each position in the lightest cluster, however far. Returns whether all fit."""
        units = self.packing.units
        is_home = self.packing.is_home
        loads = np.bincount(units.slot[is_home], units.amount[is_home], self.problem.k)
        lightest = sorted(zip(loads.tolist(), range(self.problem.k)))

        others = np.flatnonzero(~is_home & (units.amount > 0))
        for unit in others[np.argsort(-units.amount[others], kind="stable")]:
            load, slot = lightest[0]
            units.slot[unit] = slot
            heapq.heapreplace(lightest, (load + units.amount[unit], slot))
        return bool(max(lightest)[0] <= self.packing.capacity * (1 + ROUNDING))

    def _round(self, work_factor: float) -> None:
        size = self.problem.size
        while True:
            self.flow.medoids[:] = self.medoids
            self.flow.network.price[:] = self.price
            if self._solve_flow(work_factor):
                break
            self.flow = empty_flow(self.problem.k, size, 4 * (len(self.flow.sibling) - size))

        self.price[:] = self.flow.network.price
        round_flow(self.matrix, self.flow, self.packing, self.walk.home)

    def _solve_flow(self, work_factor: float) -> bool:
        """Solve the transportation problem in chunks that report progress. Return False if the pieces ran out."""
        flow = self.flow
        _set_supply(flow, self.packing, self.walk)
        place_by_price(self.matrix, flow)

        def count_pending_moves() -> float:
            return float(flow.network.excess.clip(0).sum() / self.packing.units.amount.mean())

        pending_moves = count_pending_moves()
        self.problem.progress.stage("Balancing all items", work_factor * pending_moves, "moves")
        work_limit = 0.0
        while flow.work[0] >= work_limit:
            work_limit = float(flow.work[0] + _FLOW_CHUNK_WORK)
            if not route_excess(self.matrix, flow, work_limit):
                return False
            previous_moves, pending_moves = pending_moves, count_pending_moves()
            self.problem.progress.advance(previous_moves - pending_moves)
        finish_flow(self.matrix, flow)
        return True


@kernel
def _kick_and_descend(matrix: Matrix, flow: Flow, packing: Packing, walk: _Walk, draws: Costs, until: float) -> int:
    """A trial of one or two kicks for each row of draws, until so much work is done. Returns the trials."""
    for trial in range(len(draws)):
        _return_to_current(flow, walk)
        for kick in range(min(1 + trial % 2, draws.shape[1])):
            kind, slot_draw, candidate_draw = draws[trial, kick]
            slot = walk.pinned + int(slot_draw * (len(flow.medoids) - walk.pinned))
            candidate = walk.candidates[int(candidate_draw * len(walk.candidates))]
            if kind < _NEAR_SHARE:
                slot = _slot_nearest_to(matrix, flow, packing, walk, candidate, slot)
            if not walk.is_medoid[candidate]:
                _replace(flow, walk, slot, candidate)

        _descend(matrix, flow, packing, walk)
        if flow.work[0] >= until:
            return trial + 1
    return len(draws)


@inline
def _slot_nearest_to(matrix: Matrix, flow: Flow, packing: Packing, walk: _Walk, candidate: int, slot: int) -> int:
    """The free slot whose medoid is nearest to a candidate; `slot` if the candidate is no item."""
    if walk.home[candidate] == END:
        return slot
    column = matrix[:, packing.units.item[walk.home[candidate]]]
    for other in range(walk.pinned, len(flow.medoids)):
        if column[flow.medoids[other]] < column[flow.medoids[slot]]:
            slot = other
    return slot


@inline
def _return_to_current(flow: Flow, walk: _Walk) -> None:
    walk.is_medoid[:] = False
    _copy(walk.current, flow.medoids)
    _copy(walk.current_price, flow.network.price)
    for medoid in flow.medoids:
        walk.is_medoid[medoid] = True
    flow.work[0] += len(flow.supply) + len(walk.is_medoid) // 16


@inline
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@inline
def _replace(flow: Flow, walk: _Walk, slot: int, candidate: int) -> None:
    walk.is_medoid[flow.medoids[slot]] = False
    walk.is_medoid[candidate] = True
    flow.medoids[slot] = candidate


@inline
def _descend(matrix: Matrix, flow: Flow, packing: Packing, walk: _Walk) -> None:
    """Until the medoids are ones that were seen before."""
    tolerated = 1 + _DEVIATION / len(flow.medoids)
    last_cost = np.inf
    while _is_new(flow, walk):
        cost = _flow_cost(matrix, flow, packing, walk)
        if cost >= last_cost:
            return
        last_cost = cost
        if cost <= walk.best_cost[0] * tolerated:
            _copy(flow.medoids, walk.current)
            _copy(flow.network.price, walk.current_price)

        to_beat = walk.best_cost[0] * (1 - TOLERANCE)
        if cost < to_beat and walk.packs:
            round_flow(matrix, flow, packing, walk.home)
            rounds = _TRIAL_ROUNDS if to_beat < np.inf else _LAST_ROUNDS
            cost = pack(matrix, flow, packing, to_beat - cost, to_beat, rounds)
            _flow_cost(matrix, flow, packing, walk)  # whose amounts the rounding has used up
        if cost < to_beat:
            walk.best_cost[0] = cost
            _copy(flow.medoids, walk.best)
            _copy(flow.network.price, walk.best_price)

        for slot in range(walk.pinned, len(flow.medoids)):
            _replace(flow, walk, slot, _centre(matrix, flow, packing, walk, slot))


@inline
def _is_new(flow: Flow, walk: _Walk) -> bool:
    name = 0
    for medoid in flow.medoids:
        name += walk.keys[medoid]
    is_new = walk.seen[name % len(walk.seen)] != name
    walk.seen[name % len(walk.seen)] = name
    return is_new


@kernel
def _flow_cost(matrix: Matrix, flow: Flow, packing: Packing, walk: _Walk) -> float:
    _set_supply(flow, packing, walk)
    return transport(matrix, flow)


@kernel
def _set_supply(flow: Flow, packing: Packing, walk: _Walk) -> None:
    """Subtract each medoid's own weight from the supply and from the capacity of its cluster."""
    _copy(walk.weights, flow.supply)
    for slot, medoid in enumerate(flow.medoids):
        flow.network.room[slot] = packing.capacity
        unit = walk.home[medoid]
        if unit != END:
            weight = packing.units.amount[unit]
            flow.network.room[slot] = max(packing.capacity - weight, 0.0)
            flow.supply[packing.units.item[unit]] -= weight


@kernel(reorder_sums=True)
def _centre(matrix: Matrix, flow: Flow, packing: Packing, walk: _Walk, slot: int) -> int:
    """The member or outsider that costs a slot's members least."""
    items = walk.gathered_items
    amounts = walk.gathered_amounts
    best = flow.medoids[slot]

    count = 0
    piece = flow.pieces.head[slot]
    while piece != END:
        items[count] = flow.pieces.item[piece]
        amounts[count] = flow.pieces.amount[piece]
        count += 1
        piece = flow.pieces.after[piece]
    if walk.home[best] != END:
        items[count] = packing.units.item[walk.home[best]]
        amounts[count] = packing.units.amount[walk.home[best]]
        count += 1

    lowest = np.inf
    for place in range(-1, count + len(walk.outsiders)):
        rival = best
        if place >= 0:
            rival = walk.candidate_of[items[place]] if place < count else walk.outsiders[place - count]
            if rival == END or walk.is_medoid[rival]:
                continue

        row = matrix[rival]
        cost = 0.0
        for member in range(count):
            cost += amounts[member] * row[np.uint64(items[member])]
        flow.work[0] += count
        if cost < lowest * (1 - TOLERANCE):
            best = rival
            lowest = cost
    return best
