"""The cheapest assignment under a capacity, where an item's weight may be split: a transportation problem.

Successive shortest paths, on a graph of only the k slots and a sink (Tokuyama and Nakano, "Efficient algorithms for the
Hitchcock transportation problem", 1995). Each slot has a price, and every piece of an item always lies where its value
plus the price is least. Overflow moves along the cheapest chain of slots, and prices rise to keep that true. The prices
of similar medoids leave little to move.
"""

from typing import NamedTuple

import numpy as np

from medoidkit.engine.arrays import Costs, Mask, Matrix, Positions, Weights
from medoidkit.engine.goals.members import END, Members, join, leave, no_members
from medoidkit.jit import inline, kernel

ROUNDING = 1e-11  # the share of a capacity that is no overflow: long sums and printed capacities err by less
_STALE = -1


class Network(NamedTuple):
    """Nodes are the slots and, last, the sink.

    Attributes
    ----------
    price, excess : for each node
        The excess is what a node holds and has not passed on; below 0 if it has passed on too much.
    room, passed : for each slot
        What it may pass to the sink, and what it does.
    step, mover : [slot, slot]
        The least rise in value from moving a piece between two slots, and that piece. If it has left, the rise is
        a lower bound until it is needed.
    reach, previous, settled : for each node
        Dijkstra's distances, tree and finished nodes.
    """

    price: Costs
    excess: Weights
    room: Weights
    passed: Weights
    step: Costs
    mover: np.ndarray
    reach: Costs
    previous: Positions
    settled: Mask


class Flow(NamedTuple):
    """Where the weight of each item lies. Kernels change the arrays in place."""

    medoids: Positions
    supply: Weights
    """For each item, the weight to be placed."""
    network: Network
    pieces: Members
    first_piece: Positions
    """For each item. The rest follow by `sibling`, which also chains the unused pieces."""
    sibling: Positions
    unused: Positions
    """One cell, which holds the first unused piece."""
    least: Costs
    """For each item, its least value plus price."""
    work: Costs
    """One cell, which counts the values read."""


def empty_flow(k: int, size: int, spare_pieces: int) -> Flow:
    network = Network(
        price=np.zeros(k + 1),
        excess=np.zeros(k + 1),
        room=np.zeros(k),
        passed=np.zeros(k),
        step=np.zeros((k, k)),
        mover=np.zeros((k, k), np.int32),
        reach=np.zeros(k + 1),
        previous=np.zeros(k + 1, np.intp),
        settled=np.zeros(k + 1, bool),
    )
    return Flow(
        medoids=np.zeros(k, np.intp),
        supply=np.zeros(size),
        network=network,
        pieces=no_members(k, size + spare_pieces),
        first_piece=np.zeros(size, np.intp),
        sibling=np.zeros(size + spare_pieces, np.intp),
        unused=np.zeros(1, np.intp),
        least=np.zeros(size),
        work=np.zeros(1),
    )


@kernel
def transport(matrix: Matrix, flow: Flow) -> float:
    """Place `supply` within `room`, from the prices at hand. Returns the cost; infinity if the pieces ran out."""
    place_by_price(matrix, flow)
    return finish_flow(matrix, flow) if route_excess(matrix, flow, np.inf) else np.inf


@kernel
def route_excess(matrix: Matrix, flow: Flow, work_limit: float) -> bool:
    """Augment until no excess is left or `flow.work` reaches `work_limit`. Return False if the pieces ran out."""
    network = flow.network
    k = len(flow.medoids)
    noise = ROUNDING * network.room.sum() / (k + 1) ** 2
    for source in range(k + 1):
        while network.excess[source] > noise and flow.work[0] < work_limit:
            target = _shortest_path(matrix, flow, source)
            if target == END:  # only rounding is left
                break
            _cut_corners(flow, source, target)
            if not _push(matrix, flow, source, target):
                network.price[:] = 0
                return False
    return True


@kernel
def finish_flow(matrix: Matrix, flow: Flow) -> float:
    """Normalize the prices of a flow without excess, and return its cost."""
    network = flow.network
    k = len(flow.medoids)
    for node in range(k + 1):
        network.price[node] = max(network.price[node] - network.price[k], 0.0)

    cost = 0.0
    for item in range(len(flow.supply)):
        piece = flow.first_piece[item]
        while piece != END:
            cost += flow.pieces.amount[piece] * matrix[flow.medoids[flow.pieces.slot[piece]], item]
            piece = flow.sibling[piece]
    return cost


@kernel
def find_least(matrix: Matrix, flow: Flow, slots: Positions) -> None:
    """Fill in `flow.least`, and the slots that give it."""
    least = flow.least
    least[:] = np.inf
    for slot in range(len(flow.medoids)):
        row = matrix[flow.medoids[slot]]
        price = flow.network.price[slot]
        for item in range(len(least)):
            value = row[item] + price
            slots[item] = slot if value < least[item] else slots[item]
            least[item] = value if value < least[item] else least[item]


@kernel
def place_by_price(matrix: Matrix, flow: Flow) -> None:
    """Start a flow: assign each item to the cluster that minimizes its distance plus the price."""
    network = flow.network
    pieces = flow.pieces
    k = len(flow.medoids)
    size = len(flow.supply)
    find_least(matrix, flow, pieces.slot)
    flow.work[0] += k * size

    pieces.head[:] = END
    network.excess[:] = 0
    network.step[:] = -np.inf
    network.mover[:] = _STALE
    flow.unused[0] = END
    for piece in range(len(flow.sibling) - 1, -1, -1):
        if piece < size:
            flow.first_piece[piece] = END
        if piece < size and flow.supply[piece] > 0:
            flow.first_piece[piece] = piece
            flow.sibling[piece] = END
            pieces.item[piece] = piece
            pieces.amount[piece] = flow.supply[piece]
            join(pieces, piece, pieces.slot[piece])
            network.excess[pieces.slot[piece]] += flow.supply[piece]
        else:
            flow.sibling[piece] = flow.unused[0]
            flow.unused[0] = piece

    for slot in range(k):  # only a full slot may have a price
        load = network.excess[slot]
        network.passed[slot] = network.room[slot] if network.price[slot] > 0 else min(load, network.room[slot])
        network.excess[slot] = load - network.passed[slot]
        network.excess[k] -= network.excess[slot]


@kernel
def _shortest_path(matrix: Matrix, flow: Flow, source: int) -> int:
    """Find the nearest node that lacks weight, and raise the prices so that the way to it is free."""
    price, _, room, passed, step, mover, reach, previous, settled = flow.network
    sink = len(flow.medoids)
    reach[:] = np.inf
    settled[:] = False
    reach[source] = 0.0

    node = source
    while flow.network.excess[node] >= 0:
        settled[node] = True
        base = reach[node] - price[node]
        nearest = END
        lowest = np.inf
        for other in range(sink + 1):
            if settled[other]:
                continue
            way = base + price[other]
            if node == sink or other == sink:
                is_open = passed[other] > 0 if node == sink else passed[node] < room[node]
                way = way if is_open else np.inf
            else:
                if mover[node, other] == _STALE and way + step[node, other] < reach[other]:
                    _find_mover(matrix, flow, node, other)
                way += step[node, other]

            if way < reach[other]:
                reach[other] = way
                previous[other] = node
            if reach[other] < lowest:
                nearest = other
                lowest = reach[other]

        flow.work[0] += 2 * sink
        if nearest == END:
            return END
        node = nearest

    for other in range(sink + 1):
        if settled[other]:
            price[other] += reach[node] - reach[other]
    return node


@inline
def _find_mover(matrix: Matrix, flow: Flow, slot: int, other: int) -> None:
    here = matrix[flow.medoids[slot]]
    there = matrix[flow.medoids[other]]
    lowest = np.inf
    mover = _STALE
    count = 0
    piece = flow.pieces.head[slot]
    while piece != END:
        item = flow.pieces.item[piece]
        rise = np.float64(there[item]) - np.float64(here[item])
        if rise < lowest:
            lowest = rise
            mover = piece
        count += 1
        piece = flow.pieces.after[piece]

    flow.network.step[slot, other] = lowest
    flow.network.mover[slot, other] = mover
    flow.work[0] += 2 * count


@inline
def _cut_corners(flow: Flow, source: int, target: int) -> None:
    """An item that would enter a slot and leave it goes straight on, or a crumb of it there would limit every push."""
    previous = flow.network.previous
    mover = flow.network.mover
    sink = len(flow.medoids)

    node = target
    while node != source and previous[node] != source:
        middle = previous[node]
        giver = previous[middle]
        are_slots = node != sink and middle != sink and giver != sink
        if are_slots and flow.pieces.item[mover[giver, middle]] == flow.pieces.item[mover[middle, node]]:
            flow.network.step[giver, node] = flow.network.step[giver, middle] + flow.network.step[middle, node]
            mover[giver, node] = mover[giver, middle]
            previous[node] = giver
        else:
            node = middle


@kernel
def _push(matrix: Matrix, flow: Flow, source: int, target: int) -> bool:
    """Move as much as the path takes. Returns whether there were pieces enough."""
    network = flow.network
    sink = len(flow.medoids)

    amount = min(network.excess[source], -network.excess[target])
    node = target
    while node != source:
        giver = network.previous[node]
        if node == sink:
            amount = min(amount, network.room[giver] - network.passed[giver])
        elif giver == sink:
            amount = min(amount, network.passed[node])
        else:
            amount = min(amount, flow.pieces.amount[network.mover[giver, node]])
        node = giver

    # From the end of the path, so that each slot gives before it takes and its mover stays the same.
    node = target
    while node != source:
        giver = network.previous[node]
        if node == sink:
            is_full = amount == network.room[giver] - network.passed[giver]
            network.passed[giver] = network.room[giver] if is_full else network.passed[giver] + amount
        elif giver == sink:
            network.passed[node] -= amount
        else:
            piece = int(network.mover[giver, node])
            item = flow.pieces.item[piece]
            _take(flow, piece, amount)
            if not _give(matrix, flow, item, node, amount):
                return False
        node = giver

    network.excess[source] -= amount
    network.excess[target] += amount
    return True


@inline
def _take(flow: Flow, piece: int, amount: float) -> None:
    pieces = flow.pieces
    pieces.amount[piece] -= amount
    if pieces.amount[piece] > 0:
        return

    leave(pieces, piece)
    movers = flow.network.mover[pieces.slot[piece]]
    for other in range(len(movers)):
        movers[other] = _STALE if movers[other] == piece else movers[other]

    elder = flow.first_piece[pieces.item[piece]]
    if elder == piece:
        flow.first_piece[pieces.item[piece]] = flow.sibling[piece]
    else:
        while flow.sibling[elder] != piece:
            elder = flow.sibling[elder]
        flow.sibling[elder] = flow.sibling[piece]
    flow.sibling[piece] = flow.unused[0]
    flow.unused[0] = piece


@inline
def _give(matrix: Matrix, flow: Flow, item: int, slot: int, amount: float) -> bool:
    pieces = flow.pieces
    piece = flow.first_piece[item]
    while piece != END:
        if pieces.slot[piece] == slot:
            pieces.amount[piece] += amount
            return True
        piece = flow.sibling[piece]

    piece = flow.unused[0]
    if piece == END:
        return False
    flow.unused[0] = flow.sibling[piece]
    flow.sibling[piece] = flow.first_piece[item]
    flow.first_piece[item] = piece
    pieces.item[piece] = item
    pieces.amount[piece] = amount
    join(pieces, piece, slot)

    here = np.float64(matrix[flow.medoids[slot], item])
    for other in range(len(flow.medoids)):
        rise = matrix[flow.medoids[other], item] - here
        if rise < flow.network.step[slot, other]:
            flow.network.step[slot, other] = rise
            flow.network.mover[slot, other] = piece
    flow.work[0] += 2 * len(flow.medoids)
    return True
