"""Gives the items of all shards their clusters, numbered by falling weight so that a tie goes to the lowest number.

The driver cannot see the ties, so it sorts the clusters by their weights, has the workers settle the ties in that
order, and repeats until the order stands. That ends: the first place that changes always gets a heavier cluster.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from medoidkit.collection.collection import Collection
from medoidkit.engine.assignment import NO_CLUSTER, cluster_weights
from medoidkit.engine.local.swap import State
from medoidkit.engine.sampling.on_demand import clear_ties
from medoidkit.engine.values import Entries
from medoidkit.shards.packing import Answer, Copies, PackedShards
from medoidkit.shards.scheduling import Future
from medoidkit.shards.shards import Shards
from medoidkit.shards.sizes import Held
from medoidkit.values.computed import ComputedValues

_FARTHEST = 20  # items that are noted for lying far from their medoids; each may have to be fetched from disk


class Medoids(NamedTuple):
    """Distinct candidates of a pool, by slot; and their positions among all items, or none if they are no items."""

    pool: Collection
    candidates: np.ndarray
    positions: np.ndarray


class Labelled(NamedTuple):
    """Every position's cluster, and the clusters' totals, in their final order."""

    slots: np.ndarray
    labels: np.ndarray
    distances: np.ndarray
    weights: np.ndarray
    sizes: np.ndarray
    cluster_weights: np.ndarray
    cluster_costs: np.ndarray
    radii: np.ndarray
    outlier_weight: float
    farthest: np.ndarray
    """Rising positions."""


class Own(NamedTuple):
    """The medoids that are items of one shard: their positions in it, and their slots."""

    positions: np.ndarray
    slots: np.ndarray


@dataclass(frozen=True)
class _Claims(Held):
    ties: Entries
    """Every pair of a distinct item and a slot that may have it."""
    distances: np.ndarray
    copies: Copies

    def labels(self, numbers: np.ndarray) -> np.ndarray:
        """Of the distinct items, given the number of each slot."""
        labels = np.full(len(self.distances), len(numbers))
        np.minimum.at(labels, self.ties.items, numbers[self.ties.candidates])
        labels[labels == len(numbers)] = NO_CLUSTER
        return labels


class _Piece(NamedTuple):
    labels: np.ndarray
    distances: np.ndarray
    weights: np.ndarray | None
    farthest: np.ndarray


def label(
    shards: PackedShards, medoids: Medoids, cap: float, inclusion_radius: float, known: list[Future] | None
) -> Labelled:
    """`known` is what the workers have kept for these medoids: `State`s, or the ties within the radius.

    The distances in a `State` are limited to `cap`. An item beyond `inclusion_radius` gets no cluster.
    """
    pool, candidates, positions = medoids
    own = own_by_shard(shards.shards, positions, np.arange(len(positions)))
    known = known or [None] * len(own)
    claims, sent = shards.compare(
        "Assigning items", _claim, pool, candidates, known, own, cap=cap, inclusion_radius=inclusion_radius
    )

    totals = np.zeros(len(candidates))
    may_change = False
    for claimed, has_ties in sent:
        totals += claimed
        may_change |= has_ties

    order = np.lexsort((candidates, -totals))
    while may_change:
        futures = shards.scheduler.each(_weigh, claims, numbers=np.argsort(order))
        totals = sum(shards.shards.results("Numbering clusters", futures), np.zeros(len(order)))
        better = order[np.lexsort((candidates[order], -totals))]
        may_change = not np.array_equal(better, order)
        order = better
    return _gathered(shards.shards, claims, order)


def own_by_shard(shards: Shards, positions: np.ndarray, slots: np.ndarray) -> list[Own]:
    """Deals out the positions of medoids, in any order, with their slots."""
    order = np.argsort(positions)
    positions = positions[order]
    slots = slots[order]
    spans = shards.within_each(positions)
    return [Own(positions[span] - shard.start, slots[span]) for shard, span in zip(shards.filled, spans)]


def _gathered(shards: Shards, claims: list[Future], order: np.ndarray) -> Labelled:
    """A shard at a time, so that the driver needs no more than the 12 bytes an item that it keeps."""
    k = len(order)
    labels = np.empty(len(shards), np.int32)
    distances = np.empty(len(shards))
    weights = shards.weights
    farthest = np.zeros(0, np.intp)

    # The spare last cells take the items without a cluster.
    sizes = np.zeros(k + 1, np.intp)
    totals = np.zeros(k + 1)
    costs = np.zeros(k + 1)
    radii = np.zeros(k + 1)

    futures = shards.scheduler.each(_piece, claims, numbers=np.argsort(order), with_weights=weights is None)
    for shard, piece in zip(shards.filled, shards.results("Fetching labels", futures)):
        labels[shard.span] = piece.labels
        distances[shard.span] = piece.distances
        if piece.weights is not None:
            weights = np.ones(len(shards)) if weights is None else weights
            weights[shard.span] = piece.weights

        cells = piece.labels % (k + 1)
        its_weights = np.ones(shard.size) if weights is None else weights[shard.span]
        sizes += np.bincount(cells, None, k + 1)
        totals += np.bincount(cells, its_weights, k + 1)
        costs += np.bincount(cells, its_weights * piece.distances, k + 1)
        np.maximum.at(radii, cells, piece.distances)
        farthest = _farthest(np.append(farthest, shard.start + piece.farthest), distances)

    weights = np.broadcast_to(1.0, len(shards)) if weights is None else weights
    return Labelled(order, labels, distances, weights, sizes[:k], totals[:k], costs[:k], radii[:k], totals[k], farthest)


def _farthest(positions: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The first of equally far ones count."""
    if len(positions) > _FARTHEST:
        far = distances[positions]
        positions = positions[far >= np.partition(far, -_FARTHEST)[-_FARTHEST]]
    return np.sort(positions[np.argsort(-distances[positions], kind="stable")[:_FARTHEST]])


# ---- On a worker ----


def with_own(ties: Entries, copies: Copies, own: Own) -> Entries:
    """A medoid belongs to itself, at a distance of exactly 0."""
    items = copies.inverse[own.positions]
    others = ties.select(~np.isin(ties.items, items))
    return Entries.joined([others, Entries(items, own.slots, np.zeros(len(items)))])


def _claim(
    values: ComputedValues, copies: Copies, known: State | Entries | None, own: Own, cap: float, inclusion_radius: float
) -> Answer:
    """Sends the weight that each slot claims, and whether any item is claimed twice."""
    size = len(copies.weights)
    medoids = np.arange(len(values.pool))
    ties = known if isinstance(known, Entries) else _sure_ties(known, cap)

    unsure = np.flatnonzero(np.bincount(ties.items, minlength=size) == 0)
    if len(unsure):
        ties = Entries.joined([ties, values.ties(medoids, None if len(unsure) == size else unsure)])
    ties = with_own(ties, copies, own)

    distances = np.empty(size)
    distances[ties.items] = ties.values
    ties = ties.select(ties.values <= inclusion_radius)
    claimed = np.bincount(ties.candidates, copies.weights[ties.items], len(medoids))
    has_ties = bool(np.bincount(ties.items, minlength=1).max() > 1)
    return Answer(_Claims(ties, distances, copies), (claimed, has_ties))


def _sure_ties(state: State | None, cap: float) -> Entries:
    """The items that have one nearest medoid for sure. A value at the cap hides the true one."""
    if state is None:
        return Entries.joined([])
    ties = clear_ties(state)
    return ties.select(ties.values < cap)


def _weigh(answer: Answer, numbers: np.ndarray) -> np.ndarray:
    claims: _Claims = answer.kept
    return cluster_weights(claims.labels(numbers), claims.copies.weights, len(numbers))


def _piece(answer: Answer, numbers: np.ndarray, with_weights: bool) -> _Piece:
    claims: _Claims = answer.kept
    copies = claims.copies
    labels = claims.labels(numbers).astype(np.int32)

    far = _farthest(np.flatnonzero((labels != NO_CLUSTER) & (claims.distances > 0)), claims.distances)
    weights = copies.item_weights if with_weights else None
    return _Piece(labels[copies.inverse], claims.distances[copies.inverse], weights, copies.positions[far])
