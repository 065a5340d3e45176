"""The result of `cluster` for items that stayed on Dask's workers."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from medoidkit.collection.collection import Collection
from medoidkit.errors import InputError
from medoidkit.items.index import get_index
from medoidkit.plugin.profile import Trait
from medoidkit.plugin.registry import ask
from medoidkit.results.clustering import Clustering, evenly
from medoidkit.results.notes import general_notes
from medoidkit.results.outcome import Outcome
from medoidkit.shards.labelling import Labelled


class ShardedClustering(Clustering):
    """Labels, distances, sizes and costs count all items. Whatever looks at the items sees a weighted sample.

    `outcome` is that sample's, but with the cost of all. `farthest` holds the items that lie farthest from their
    medoids.
    """

    def __init__(self, outcome: Outcome, items: Any, labelled: Labelled, farthest: Collection | None) -> None:
        super().__init__(outcome, get_index(items))
        self._sample = Clustering(outcome)
        self._farthest = farthest
        self._costs = labelled.cluster_costs

        self.items = items
        self.labels = labelled.labels
        self.distances = labelled.distances
        self.weights = labelled.weights
        self.sizes = labelled.sizes
        self.cluster_weights = labelled.cluster_weights
        self.radii = labelled.radii
        self.goal = outcome.objective.phrase(outcome.problem, self.labels, outcome.score)

        drawn_from = outcome.candidates.pool.drawn_from
        if drawn_from is not None:
            self.medoid_indices = drawn_from[self.medoid_indices]
            self.medoid_items = self.medoid_indices

    @property
    def at_hand(self) -> Clustering:
        return self._sample

    def _cluster_costs(self) -> np.ndarray:
        return self._costs

    @functools.cached_property
    def notes(self) -> list[str]:
        sample = self._outcome.items
        about_sample = [
            *self.metric.notes(sample.packed, sample.weights),
            *(ask(self.kind.notes, self._sample, otherwise=list[str]()) if self.kind else ()),
        ]
        return [
            *self.choices,
            *general_notes(self, self._outcome),
            f"Sizes, distances and the cost count all {len(self.labels):,} items. Descriptions, profiles and plots "
            f"rest on a weighted sample of {len(sample.inverse):,}.",
            *(f"In that sample: {note}" for note in about_sample),
        ]

    @functools.cached_property
    def descriptions(self) -> list[str]:
        return self._sample.descriptions

    @functools.cached_property
    def traits(self) -> list[Trait]:
        return self._sample.traits

    @functools.cached_property
    def facts(self) -> Mapping[str, Sequence[Mapping[str, Any]]]:
        return self._sample.facts

    def members(self, cluster: int, most: int | None = None) -> np.ndarray:
        return evenly(np.flatnonzero(self.labels == cluster), most)

    def worst(self, count: int = 5) -> np.ndarray:
        """The positions of the distinct items that are farthest from their medoids; of at most twenty."""
        if self._farthest is None or self._farthest.drawn_from is None:
            return np.zeros(0, np.intp)
        positions = self._farthest.drawn_from[self._farthest.positions]
        return positions[np.argsort(-self.distances[positions], kind="stable")[:count]]

    def id_of(self, position: int) -> str:
        found = self._fetched(position)
        return str(position) if found is None else found[0].id_of(found[1])

    def shown_items(self, positions: np.ndarray) -> list[Any]:
        """These items one by one; None for each that was never in the driver."""
        found = map(self._fetched, positions.tolist())
        return [None if each is None else each[0].shown(np.array([each[1]]))[0] for each in found]

    def shown_medoids(self, most: int | None = None) -> list[Any]:
        return self._sample.shown_medoids(most)

    def _fetched(self, position: int) -> tuple[Collection, int] | None:
        """Where the driver holds an item, if it does."""
        for some in self._outcome.items, self._farthest:
            if some is not None and some.drawn_from is not None:
                place = int(np.searchsorted(some.drawn_from, position))
                if position in some.drawn_from[place : place + 1]:
                    return some, place
        return None

    def silhouette(self, **running: Any) -> NoReturn:
        _refuse("silhouette")

    def between(self, positions: np.ndarray) -> NoReturn:
        _refuse("between")


def _refuse(method: str) -> NoReturn:
    raise InputError(
        f"{method} compares the items with each other, but they stayed on Dask's workers. For a weighted sample of "
        f"them, use result.at_hand.{method}."
    )
