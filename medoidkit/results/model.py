"""Medoids with their fitted metric: all that is needed to assign new items."""

import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from medoidkit.collection.gather import gather_new
from medoidkit.collection.text_items import read_new_items
from medoidkit.engine.assignment import NO_CLUSTER
from medoidkit.errors import InputError
from medoidkit.execution.evaluator import Arrays
from medoidkit.execution.settings import Runtime
from medoidkit.plugin.metric import Metric
from medoidkit.results.model_file import FIELDS, read_model, write_model
from medoidkit.shards.shards import is_sharded
from medoidkit.threads import using_cores
from medoidkit.values.computed import ComputedValues
from medoidkit.values.given import open_values
from medoidkit.values.tolerance import compute_inclusion_radius
from medoidkit.values.whole import whole_matrix


class Model:
    """Medoids with their fitted metric. `load` returns one, and `Clustering` extends it.

    Attributes
    ----------
    medoids : like the fitted items
        The items that stand for the clusters, by falling weight; their positions under `"precomputed"`.
    medoid_indices : array of int
        Their positions among the fitted items, or among the candidates if there were any.
    medoid_ids : list of str
        Their ids.
    metric : Metric
        The fitted metric.
    radii : array of float
        How far each cluster's farthest fitted member lies from its medoid.
    max_distance : float or None
        The radius beyond which an item gets cluster -1.
    reading : dict
        The options of `read` with which the fitted items were read.
    """

    def __init__(
        self,
        metric: Metric,
        medoids: Any,
        medoid_indices: np.ndarray,
        medoid_ids: Sequence[str],
        radii: np.ndarray,
        max_distance: float | None = None,
        reading: Mapping[str, Any] | None = None,
    ) -> None:
        self.metric = metric
        self.medoids = medoids
        self.medoid_indices = medoid_indices
        self.medoid_ids = medoid_ids
        self.radii = radii
        self.max_distance = max_distance
        self.reading = dict(reading or {})
        self._running: dict[str, Any] = {}

    @property
    def k(self) -> int:
        """The number of medoids."""
        return len(self.medoid_indices)

    def __repr__(self) -> str:
        return f"<Model of {self.k} medoids, metric {self.metric.name}>"

    def predict(
        self,
        items: Any,
        *,
        n_jobs: int | None = None,
        memory: str | int | None = None,
        cache: str | os.PathLike[str] | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> np.ndarray:
        """The cluster of each item: that of its nearest medoid, or -1 if that is beyond `max_distance`.

        Parameters
        ----------
        items : like the fitted items, or a Dask bag, array or data frame of such
            A Dask collection stays on its workers, and only the result comes here.
            Under `"precomputed"`, a matrix with a row for each new item and the fitted matrix's columns.
        n_jobs, memory, cache, executor, progress
            As for `cluster`. `n_jobs`, `memory` and `progress` default to those of the fit.
        """
        return self._assign(items, self._runtime(n_jobs, memory, cache, executor, progress), measure_outliers=False)[0]

    def assign(
        self,
        items: Any,
        *,
        n_jobs: int | None = None,
        memory: str | int | None = None,
        cache: str | os.PathLike[str] | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The cluster of each item, as from `predict`, and its distance to the nearest medoid.

        Parameters
        ----------
        items : like the fitted items, or a Dask bag, array or data frame of such
            A Dask collection stays on its workers, and only the result comes here.
            Under `"precomputed"`, a matrix with a row for each new item and the fitted matrix's columns.
        n_jobs, memory, cache, executor, progress
            As for `cluster`. `n_jobs`, `memory` and `progress` default to those of the fit.
        """
        return self._assign(items, self._runtime(n_jobs, memory, cache, executor, progress))

    def transform(
        self,
        items: Any,
        *,
        n_jobs: int | None = None,
        memory: str | int | None = None,
        cache: str | os.PathLike[str] | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> np.ndarray:
        """The dissimilarity of each item (a row) to each medoid (a column).

        Parameters
        ----------
        items : like the fitted items, or a Dask bag, array or data frame of such
            A Dask collection stays on its workers, and only the result comes here.
            Under `"precomputed"`, a matrix with a row for each new item and the fitted matrix's columns.
        n_jobs, memory, cache, executor, progress
            As for `cluster`. `n_jobs`, `memory` and `progress` default to those of the fit.
        """
        return self._transform(items, self._runtime(n_jobs, memory, cache, executor, progress))[0]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the medoids and the fitted metric to one file, which holds no code."""
        write_model(path, self.metric, {name: getattr(self, name) for name in FIELDS})

    def model(self) -> "Model":
        """The medoids and their metric alone, without any fitted items."""
        bare = Model(self.metric, **{name: getattr(self, name) for name in FIELDS})
        bare._running = self._running
        return bare

    def _runtime(
        self,
        n_jobs: int | None = None,
        memory: str | int | None = None,
        cache: str | os.PathLike[str] | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> Runtime:
        given = {"n_jobs": n_jobs, "memory": memory, "cache": cache, "executor": executor, "progress": progress}
        return Runtime.checked(**self._running | {name: value for name, value in given.items() if value is not None})

    def _compare(self, items: Any, runtime: Runtime) -> Iterator[ComputedValues]:
        """The new items against the medoids, a part at a time."""
        parts = gather_new(read_new_items(items, self.reading), self.medoids, self.metric)
        while True:
            with using_cores(runtime.n_jobs):  # which must not span the `yield`
                gathered = next(parts, None)
            if gathered is None:
                return

            part, medoids = gathered
            values = open_values(part, medoids, runtime)
            label = f"Assigning items from {part.offset:,}" if part.offset else "Assigning"
            values.progress.stage(label, len(part) * self.k)
            yield values

    def _on_shards(self, function: Callable[..., Arrays], items: Any, runtime: Runtime) -> Arrays:
        from medoidkit.shards.mapping import for_each_item

        return for_each_item(function, self.metric, items, runtime)

    def _transform(self, items: Any, runtime: Runtime) -> Arrays:
        if is_sharded(items):
            return self._on_shards(self.model()._transform, items, runtime)

        parts = []
        for values in self._compare(items, runtime):
            with values:
                parts.append(whole_matrix(values, np.dtype(float)))
        return (parts[0] if len(parts) == 1 else np.concatenate(parts),)

    def _assign(
        self, items: Any, runtime: Runtime, measure_outliers: bool = True, logs_notes: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        if is_sharded(items):
            assign = functools.partial(self.model()._assign, measure_outliers=measure_outliers, logs_notes=False)
            all_labels, all_distances = self._on_shards(assign, items, runtime)
            return all_labels, all_distances

        labels = []
        distances = []
        for values in self._compare(items, runtime):
            if logs_notes:
                values.items.log_notes()
            radius = compute_inclusion_radius(self.max_distance, values.items, values.pool)
            with values:
                slots, nearest = self._nearest_by_index(values, radius, measure_outliers) or self._nearest(
                    values, radius
                )
            labels.append(np.where(slots == NO_CLUSTER, slots, values.pool.positions[slots])[values.items.inverse])
            distances.append(nearest[values.items.inverse])
        return np.concatenate(labels), np.concatenate(distances)

    def _nearest_by_index(
        self, values: ComputedValues, radius: float, measure_outliers: bool
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """As `_nearest`, if there is a radius and an index. Only an outlier's distance needs all medoids."""
        if self.max_distance is None:
            return None
        medoids = np.arange(len(values.pool))
        found = values.neighbours.nearest_by_index(radius, medoids, range(len(values.items)))
        if found is None:
            return None

        slots = np.full(len(values.items), len(medoids))
        np.minimum.at(slots, found.items, found.candidates.astype(np.intp))
        distances = np.full(len(slots), np.inf)
        distances[found.items] = found.values

        outliers = np.flatnonzero(slots == len(medoids))
        slots[outliers] = NO_CLUSTER
        if measure_outliers and len(outliers):
            distances[outliers] = values.nearest(medoids, outliers, depth=1).values[:, 0]
        return slots, distances

    def _nearest(self, values: ComputedValues, radius: float) -> tuple[np.ndarray, np.ndarray]:
        """For each distinct item, its distinct medoid or NO_CLUSTER, and its distance."""
        nearest = values.nearest(np.arange(len(values.pool)), depth=1)
        slots = nearest.slots[:, 0].astype(np.intp)
        distances = nearest.values[:, 0]
        if self.max_distance is not None:
            slots[distances > radius] = NO_CLUSTER
        elif distances.max() == np.inf:
            where = values.items.mention(int(distances.argmax()))
            raise InputError(f"No medoid can stand for the item at position {where}. Give it one, or remove it.")
        return slots, distances


def load(path: str | os.PathLike[str], *, metric: Any = None) -> Model:
    """Open a saved model. No code in the file is run.

    Parameters
    ----------
    path : path
        What `save` wrote, or the output folder of the command.
    metric : Metric or function, optional
        A metric that is not installed, such as your own function, must be passed again.

    Returns
    -------
    Model
    """
    fitted, fields = read_model(path, metric)
    return Model(fitted, **fields)
