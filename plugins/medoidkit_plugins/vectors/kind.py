"""Recognises vectors, and describes and draws their clusters."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from medoidkit.plugin import Default, InputError, Kind, Result, are_vectors, as_table, is_frame, is_sparse, sample
from medoidkit.plugin.numeric import as_vectors
from medoidkit.plugin.points import plot_points
from medoidkit.plugin.terms import telling_words
from medoidkit_plugins.vectors.notes import describe_metric_mismatch

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_FEATURES = 50  # more are pixels or an embedding, whose means tell a reader nothing


class VectorKind(Kind):
    name = "vectors"
    metric = "euclidean"
    rank = 40

    def recognises(self, items: Any) -> bool:
        return are_vectors(items)

    def default(self, items: Any, given: Mapping[str, Any]) -> Default:
        if is_sparse(items) or is_frame(items) or given:
            return Default(self.metric)
        try:
            rows = as_vectors(sample(items))
        except InputError:  # the metric raises it again, with the index among all items
            return Default(self.metric)
        return Default(self.metric, notes=describe_metric_mismatch(rows))

    def describe(self, result: Result) -> list[str] | None:
        return None if result.texts is None else telling_words(result, result.texts)

    def profile(self, result: Result) -> dict[str, Any] | None:
        if result.texts is not None or is_sparse(result.items):
            return None
        if is_frame(result.items):
            return dict(as_table(result.items).select_dtypes(["number", "bool"]).items())
        if as_vectors(result.medoids).shape[1] > _MOST_FEATURES:
            return None
        return {f"feature {number}": values for number, values in enumerate(as_vectors(result.items).T)}

    def plot(self, result: Result, figure: "Figure") -> bool:
        return plot_points(result, figure)
