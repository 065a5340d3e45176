"""Searches all partitions for the nearest allowed items of heavy items that cannot be medoids."""

import numpy as np

from medoidkit.collection.collection import Collection
from medoidkit.engine.values import Entries
from medoidkit.shards.packing import Answer, Copies, PackedShards
from medoidkit.values.computed import ComputedValues


def find_nearest_allowed(
    partitions: PackedShards, sample: Collection, heavy_items: np.ndarray, excluded_positions: np.ndarray
) -> np.ndarray:
    """Return the input positions of the nearest allowed items of `heavy_items`, which index `sample`."""
    filled = partitions.shards.filled
    spans = partitions.shards.within_each(excluded_positions)
    exclusions = [excluded_positions[span] - partition.start for partition, span in zip(filled, spans)]
    _, results = partitions.compare("Finding candidates", _search_partition, sample, heavy_items, exclusions)

    shifted = [each._replace(candidates=each.candidates + partition.start) for each, partition in zip(results, filled)]
    nearest = Entries.joined(shifted).least(len(heavy_items))
    return nearest.candidates[np.unique(nearest.items, return_index=True)[1]]


def _search_partition(values: ComputedValues, copies: Copies, excluded_positions: np.ndarray) -> Answer:
    """Run on a worker. Send each heavy item's nearest allowed position in this partition, with its distance."""
    partition, heavy_items = values.items, values.pool
    is_allowed = np.ones(len(copies.inverse), bool)
    is_allowed[excluded_positions] = False
    eligible = partition.metric.eligible(partition.packed)
    if eligible is not None:
        is_allowed &= np.asarray(eligible, bool)[copies.inverse]

    allowed_positions = np.flatnonzero(is_allowed)
    if not len(allowed_positions):
        return Answer(sent=Entries.joined([]))
    candidates, first_indices = np.unique(copies.inverse[allowed_positions], return_index=True)

    # The partition's items are the candidates here, and the metric may be asymmetric.
    with ComputedValues(heavy_items, partition, values.runtime) as transposed:
        nearest = transposed.nearest(candidates, depth=1)
    positions = allowed_positions[first_indices[nearest.slots[:, 0]]]
    entries = Entries(np.arange(len(heavy_items)), positions, nearest.values[:, 0])
    return Answer(sent=entries, pairs=transposed.evaluations)
