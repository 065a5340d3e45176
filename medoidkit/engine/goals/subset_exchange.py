"""Removes overflow from a bin packing by exchanging subsets of two clusters (subset sum, by meet in the middle).

With many items in a cluster, an exact fit usually exists but needs more simultaneous moves than local search makes.
"""

import numpy as np

from medoidkit.engine.arrays import Costs, Mask, Positions, Weights

_MAX_MOVABLE_COUNTS = 8, 16, 24, 32  # positions in one exchange; small exchanges cost less, and large ones fit better
_EXCHANGES_PER_CLUSTER = 25  # for each of those sizes
_RANDOM_SWAP_PROBABILITY = 0.03  # of a perturbation in place of an exchange, after all sizes have been tried
_MAX_WORK = 60_000_000  # counted in subset sums
_EXCHANGE_OVERHEAD = 1500  # in the same unit
_ANY_TARGET_PROBABILITY = 0.25  # otherwise the target is among the clusters with the most unused capacity


def remove_overflow(
    costs: Costs, weights: Weights, labels: Positions, is_fixed: Mask, capacity: float, random: np.random.Generator
) -> Positions | None:
    """Return `labels` changed so that no cluster exceeds `capacity`, or None if the search fails.

    `costs[cluster, position]` is a weighted distance, and is infinite for a forbidden pair.
    """
    k = len(costs)
    labels = labels.copy()
    schedule = iter(np.repeat(_MAX_MOVABLE_COUNTS, _EXCHANGES_PER_CLUSTER * k))
    work = 0
    while work < _MAX_WORK:
        max_movable = next(schedule, None)
        excess = np.bincount(labels, weights, k) - capacity
        if excess.max() <= 0:
            return labels
        if excess.min() > 0:
            break

        # An exchange with a full target cannot lower the overflow, but passes it on, out of a local optimum.
        source = random.choice(np.flatnonzero(excess > 0))
        max_target_excess = 0 if random.random() < _ANY_TARGET_PROBABILITY else excess.min() / 2
        target = random.choice(np.flatnonzero(excess <= max_target_excess))
        movable = np.flatnonzero(((labels == source) | (labels == target)) & ~is_fixed)
        destinations = source + target - labels[movable]
        deltas = costs[destinations, movable] - costs[labels[movable], movable]
        chosen = np.argsort(deltas * random.random(len(deltas)))[: np.isfinite(deltas).sum()]
        chosen = chosen[: max_movable or _MAX_MOVABLE_COUNTS[-1]]
        work += _EXCHANGE_OVERHEAD + len(labels) // 8 + 2 ** (len(chosen) // 2)

        transfers = np.where(destinations == target, weights[movable], -weights[movable])[chosen]
        low, high = sorted((excess[source], max(-excess[target], excess[source] / 2)))
        if max_movable is None and random.random() < _RANDOM_SWAP_PROBABILITY:
            shuffled = random.permutation(chosen)
            moved = shuffled[np.unique(destinations[shuffled], return_index=True)[1]]
        else:
            moved = chosen[_find_subset(transfers, deltas[chosen], low, high)]
        labels[movable[moved]] = destinations[moved]
    return None


def _find_subset(transfers: Weights, deltas: Costs, low: float, high: float) -> Mask:
    """Select a subset whose `transfers` sum to a value in or nearest to `[low, high]`, with a low sum of `deltas`."""
    half = len(transfers) // 2
    left_sums, left_deltas = _sum_subsets(transfers[:half]), _sum_subsets(deltas[:half])
    right_sums, right_deltas = _sum_subsets(transfers[half:]), _sum_subsets(deltas[half:])

    order = np.lexsort((right_deltas, right_sums))
    partners = order[np.searchsorted(right_sums[order], low - left_sums).clip(max=len(order) - 1)]
    sums = left_sums + right_sums[partners]
    errors = abs(sums - sums.clip(low, high))
    best = np.lexsort((left_deltas + right_deltas[partners], errors))[0]
    subset = best | partners[best] << half if errors[best] <= low else 0
    return (subset >> np.arange(len(transfers))) & 1 == 1


def _sum_subsets(terms: Costs) -> Costs:
    """Return the sum of every subset, indexed by its bit mask."""
    sums = np.zeros(1)
    for term in terms:
        sums = np.append(sums, sums + term)
    return sums
