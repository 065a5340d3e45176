"""The result of `cluster`."""

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from medoidkit.engine.assignment import NO_CLUSTER, cluster_weights
from medoidkit.execution.progress import Progress
from medoidkit.items.containers import is_dask
from medoidkit.items.index import IndexIds
from medoidkit.plugin.kind import Kind
from medoidkit.plugin.profile import Groups, Trait, traits_of
from medoidkit.plugin.registry import ask
from medoidkit.results.model import Model
from medoidkit.results.notes import general_notes
from medoidkit.results.outcome import Outcome
from medoidkit.values.given import open_values


class Clustering(Model):
    """k medoids, numbered by the falling weight of their clusters, and every item's place among them.

    Attributes
    ----------
    medoids : like the items
        The items that stand for the clusters. `Model` has more about them: `medoid_indices`, `medoid_ids`, `radii`.
    labels : array of int
        The cluster of each item; -1 for one that no medoid stands for.
    distances : array of float
        From each item to its medoid.
    cost : float
        The weighted sum of the distances. With k and `max_distance`, none counts for more than that.
    objective : str
        "sum", "max" or "silhouette".
    score : float
        What the objective measures: the cost, the worst distance, or the mean medoid silhouette.
    goal : str
        In words, what was reached of a goal other than the least sum.
    sizes, cluster_weights : array
        Each cluster's number of items, copies included, and their total weight.
    lower_bound : float or None
        No k allowed medoids have a lower `score` than this.
    gap : float or None
        `(score - lower_bound) / score`; exactly 0 when the optimum is proved.
    passed_over : int
        The distinct items that the metric finds unfit to be medoids. The certificate leaves them out.
    items, weights
        As they were given.
    medoid_items : array of int
        Each medoid's position among the items; -1 if it is one of separate candidates.
    method : str
        The name of the method that ran.
    rounds : int
        Its iterations.
    cut_short : bool
        Whether `max_iter` ended it while it still improved.
    evaluations : int
        The pairs computed. A mirrored pair counts once, and one from the cache not at all.
    choices : list of str
        What was chosen for the items, if no metric was named. `notes` begins with these.
    """

    def __init__(self, outcome: Outcome, index: Any = None) -> None:
        items = outcome.items
        pool = outcome.candidates.pool
        assignment = outcome.assignment
        k = len(assignment.medoids)
        self._outcome = _for_keeping(outcome)
        self._index = items.index if index is None else index

        self.items: Any = items.items
        self.weights: np.ndarray = items.item_weights
        placed = assignment.placed
        self.labels: np.ndarray = placed.labels if placed else assignment.labels[items.inverse]
        self.distances: np.ndarray = placed.distances if placed else assignment.distances[items.inverse]
        self.cost: float = outcome.cost
        self.sizes: np.ndarray = cluster_weights(self.labels, None, k)
        self.cluster_weights: np.ndarray = cluster_weights(self.labels, self.weights, k)

        self.objective: str = outcome.objective.name
        self.score: float = outcome.score
        self.goal: str = outcome.objective.phrase(outcome.problem, self.labels, outcome.score)

        self.method: str = outcome.method
        self.rounds: int = outcome.solution.rounds
        self.cut_short: bool = outcome.solution.cut_short
        self.evaluations: int = outcome.evaluations
        self.choices: Sequence[str] = items.notes
        self.passed_over: int = len(outcome.candidates.unfit)
        self.lower_bound, self.gap = _certificate(outcome)

        indices = outcome.candidates.representatives[assignment.medoids]
        self.medoid_items: np.ndarray = indices if pool is items else np.full(k, -1)
        radii = np.zeros(k + 1)  # the spare last cell takes the items without a cluster
        np.maximum.at(radii, self.labels, self.distances)
        radius = None if outcome.problem.radius == np.inf else outcome.problem.radius
        ids = pool.ids_of(indices)
        super().__init__(items.metric, pool.at(indices), indices, ids, radii[:k], radius, items.reading)

        runtime = outcome.runtime
        self._running = {"n_jobs": runtime.n_jobs, "memory": runtime.memory, "progress": runtime.progress}

    @functools.cached_property
    def ids(self) -> Sequence[str]:
        """The id of each item: from its file or from a named or non-default pandas index, or else its position."""
        ids = self._outcome.items.ids
        return list(map(str, range(len(self.labels))) if ids is None else ids)

    def id_of(self, position: int) -> str:
        """The id of one item."""
        return self._outcome.items.id_of(position)

    @functools.cached_property
    def mean_distances(self) -> np.ndarray:
        """The weighted mean distance from each cluster's members to its medoid."""
        weights = self.cluster_weights
        return np.divide(self._cluster_costs(), weights, out=np.zeros(self.k), where=weights > 0)

    def _cluster_costs(self) -> np.ndarray:
        served = self.labels >= 0
        return cluster_weights(self.labels[served], self.weights[served] * self.distances[served], self.k)

    @property
    def at_hand(self) -> "Clustering":
        """The result whose items can be looked at: this one, or that of a sample if they stayed on Dask's workers."""
        return self

    @functools.cached_property
    def kind(self) -> Kind | None:
        """The kind of data that the metric takes the items for."""
        return self._outcome.items.kind()

    @functools.cached_property
    def notes(self) -> list[str]:
        """What was chosen for the user, and what may make this clustering misleading. Usually nothing."""
        items = self._outcome.items
        return [
            *self.choices,
            *self.metric.notes(items.packed, items.weights),
            *general_notes(self, self._outcome),
            *(ask(self.kind.notes, self, otherwise=list[str]()) if self.kind else ()),
        ]

    @functools.cached_property
    def descriptions(self) -> list[str]:
        """What sets each cluster apart, where the kind of data can say."""
        return (self.kind and ask(self.kind.describe, self, otherwise=None)) or [""] * self.k

    @property
    def texts(self) -> Sequence[str] | None:
        """The text that stands for each item, if the items came in a `Dataset` that has such."""
        return self._outcome.items.texts

    @functools.cached_property
    def traits(self) -> list[Trait]:
        """The lines of `profile`, as records."""
        columns = dict((self.kind and ask(self.kind.profile, self, otherwise=None)) or {})
        cells = self._outcome.items.cells
        if cells is not None:
            columns |= cells.set_aside
        groups = Groups(self.labels.astype(np.intp) % (self.k + 1), self.weights, self.k + 1)
        return traits_of(columns, groups, lambda name, row: cells.at(np.array([row]))[0].get(name) if cells else None)

    def profile(self) -> Any:
        """Weighted means and shares in each cluster, beside those of the whole.

        Returns
        -------
        pandas.DataFrame
            A row for each column of numbers ("age") and for each of a column's 20 commonest categories ("job = clerk").
            Its columns are "all", the clusters from 0 (and -1 if some items have none), and "explained": the share of
            the column's variance that lies between the clusters. It has no rows if the items have no columns.
        """
        from medoidkit.report.profile import as_frame

        return as_frame(self.at_hand)

    @functools.cached_property
    def facts(self) -> Mapping[str, Sequence[Mapping[str, Any]]]:
        """Small tables that the kind of data adds to the summary, by name. Each is a list of rows."""
        return (self.kind and ask(self.kind.facts, self, otherwise=None)) or {}

    def tables(self) -> dict[str, Any]:
        """The further tables that the dataset offers, such as typical periods, as pandas frames by name."""
        import pandas as pd

        return {name: pd.DataFrame(columns(self)) for name, columns in self._outcome.items.tables.items()}

    def members(self, cluster: int, most: int | None = None) -> np.ndarray:
        """The positions of a cluster's items; at most `most`, evenly spaced."""
        order, bounds = self._by_cluster
        return evenly(order[bounds[cluster + 1] : bounds[cluster + 2]], most)

    @functools.cached_property
    def _by_cluster(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions in the order of their labels, from -1 on, and where each label's begin and the last's end."""
        counts = np.bincount(self.labels + 1, minlength=self.k + 1)
        return np.argsort(self.labels, kind="stable"), np.append(0, np.cumsum(counts))

    def worst(self, count: int = 5) -> np.ndarray:
        """The positions of the distinct items that are farthest from their medoids, the farthest first."""
        assignment = self._outcome.assignment
        distances = np.where(assignment.labels == NO_CLUSTER, 0, assignment.distances)
        order = np.argsort(-distances, kind="stable")[:count]
        positions = assignment.placed.farthest if assignment.placed else self._outcome.items.positions
        return positions[order[distances[order] > 0]]

    def shown_items(self, positions: np.ndarray) -> list[Any]:
        """These items one by one, with a table's rows as dicts; None for each under a given matrix."""
        return self._outcome.items.shown(positions)

    def shown_medoids(self, most: int | None = None) -> list[Any]:
        """The medoids, or the first `most`, as from `shown_items`."""
        return self._outcome.candidates.pool.shown(self.medoid_indices[:most])

    @property
    def compares_items(self) -> bool:
        """Whether any two items have a value, as `silhouette` and `between` need. A given matrix may lack some."""
        return self._outcome.items.compares_items

    def silhouette(
        self,
        *,
        n_jobs: int | None = None,
        memory: str | int | None = None,
        cache: str | os.PathLike[str] | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> np.ndarray:
        """The silhouette of each item, as by `medoidkit.silhouette`, which has the arguments."""
        from medoidkit.results.silhouette import silhouette_of

        return silhouette_of(self._outcome.items, self.labels, self._runtime(n_jobs, memory, cache, executor, progress))

    def between(self, positions: np.ndarray) -> np.ndarray:
        """The matrix of the fitted items at these positions."""
        from medoidkit.results.silhouette import require_comparable

        items = self._outcome.items
        require_comparable(items)
        matrix = np.empty((len(positions), len(positions)))
        with open_values(items, items, self._runtime()) as values:
            values.progress.stage("Comparing items", values.pairs_in(len(positions), len(positions)))
            values.fill_own(matrix, items.inverse[positions], by_medoid=False)
        return matrix

    def to_frame(self) -> Any:
        """A pandas frame with a row for each item: id, cluster, medoid_id, distance, weight and is_medoid.

        It has the index of the input, if that was a pandas or Dask frame or Series.
        """
        import pandas as pd

        outcome = self._outcome
        item_ids, candidate_ids = outcome.items.ids, outcome.candidates.pool.ids
        ids = np.arange(len(self.labels)) if item_ids is None else _build_id_array(item_ids)
        if isinstance(candidate_ids, IndexIds):
            medoid_ids = _build_id_array(candidate_ids)[self.medoid_indices]
        else:
            medoid_ids = self.medoid_indices if candidate_ids is None else pd.array(self.medoid_ids)
        is_medoid = np.zeros(len(self.labels), bool)
        is_medoid[self.medoid_items[self.medoid_items >= 0]] = True
        return pd.DataFrame(
            {
                "id": ids,
                "cluster": self.labels,
                "medoid_id": pd.api.extensions.take(medoid_ids, self.labels, allow_fill=True),
                "distance": self.distances,
                "weight": self.weights,
                "is_medoid": is_medoid,
            },
            index=self._index.compute() if is_dask(self._index) else self._index,
        )

    def summary(self) -> dict[str, Any]:
        """The result in brief, as plain values that JSON can hold."""
        from medoidkit.report.summary import summarise

        return summarise(self)

    def plot(self, kind: str | None = None) -> Any:
        """A matplotlib figure: "clusters" (the default, if the data has one), "map", "matrix" or "silhouette"."""
        from medoidkit.report.plots import plot

        return plot(self.at_hand, kind)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page with the summary, notes, medoids and plots."""
        from medoidkit.report.page import write_report

        write_report(self, path)

    def __repr__(self) -> str:
        from medoidkit.report.summary import summarise
        from medoidkit.report.text import CLUSTERS, as_text

        return as_text(summarise(self, CLUSTERS))

    def _repr_html_(self) -> str:
        from medoidkit.report.page import as_html

        return as_html(self)


def evenly(positions: np.ndarray, most: int | None) -> np.ndarray:
    """At most so many of these, evenly spaced."""
    if most is None or len(positions) <= most:
        return positions
    return positions[np.arange(most) * len(positions) // most]


def _build_id_array(ids: Sequence[str]) -> Any:
    """Return the ids as a pandas array. Index labels keep their dtype, so that they can be passed to `.loc`."""
    import pandas as pd

    return ids.labels.to_flat_index().array if isinstance(ids, IndexIds) else pd.array(ids)


def _for_keeping(outcome: Outcome) -> Outcome:
    """Without what belongs to the run alone, so that a result is small and can be pickled."""
    return replace(
        outcome,
        runtime=replace(outcome.runtime, executor=None),
        problem=replace(outcome.problem, progress=Progress(False)),
        solution=outcome.solution._replace(ties=None),
    )


def _certificate(outcome: Outcome) -> tuple[float | None, float | None]:
    """The lower bound and the gap."""
    bound = outcome.solution.bound
    if bound is None:
        return None, None
    if bound >= outcome.solution.cost or outcome.score == 0:  # proved, in the engine's own sums
        return outcome.score, 0.0
    bound = min(max(bound, 0.0), outcome.score)
    return bound, (outcome.score - bound) / outcome.score
