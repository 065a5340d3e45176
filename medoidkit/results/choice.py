"""The result of `choose_k`."""

import functools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from medoidkit.results.clustering import Clustering

Row = dict[str, Any]

_WEAK = 0.25  # a best silhouette up to this means no real structure (Kaufman and Rousseeuw, 1990)
# Uniform and normal points in 1 to 10 dimensions score up to _CLEAR, with a best k less than _FLAT above the median.
_CLEAR = 0.65
_FLAT = 0.06
_MIN_NULL_MARGIN = 0.1  # by which a silhouette must exceed that of the metric's null items


@dataclass(frozen=True, repr=False)
class Choice:
    """The result of `choose_k`.

    Attributes
    ----------
    k : int
        The k with the highest mean silhouette; under `objective="silhouette"`, or a matrix that cannot give
        those, medoid silhouette.
    rows : list of dict
        For each k: cost, silhouette, medoid_silhouette, smallest (a cluster's size) and, on request, stability.
        Under a metric that smooths, such as `topic`, null_silhouette is the silhouette of randomized items.
    results : dict of int to Clustering
        By k.
    notes : list of str
        Any reasons to doubt the suggestion.
    """

    k: int
    rows: list[Row]
    results: dict[int, Clustering]
    notes: list[str]

    @classmethod
    def of(cls, rows: list[Row], results: dict[int, Clustering], notes: list[str], objective: str = "sum") -> Self:
        has_silhouettes = not all(np.isnan(row["silhouette"]) for row in rows)
        score = "silhouette" if has_silhouettes and objective != "silhouette" else "medoid_silhouette"
        best = max(rows, key=lambda row: np.nan_to_num(row[score], nan=-2))
        if best["silhouette"] < best.get("null_silhouette", np.nan) + _MIN_NULL_MARGIN:
            notes = [*notes, _describe_null_result(best)]
        elif objective == "silhouette":
            notes = notes + _at_the_edge(rows, best)
        elif has_silhouettes:
            notes = notes + _doubts(rows, best)
        elif best["k"] > 1:
            notes = [*notes, "The matrix has no value for some pairs of items, so the medoid silhouette decides."]
        return cls(best["k"], rows, results, notes)

    @functools.cached_property
    def table(self) -> Any:
        """The rows as a pandas frame."""
        import pandas as pd

        return pd.DataFrame(self.rows)

    def plot(self) -> Any:
        """A matplotlib figure of the cost and the silhouettes by k."""
        from medoidkit.report.plots import plot_choice

        return plot_choice(self.rows, self.k)

    def __repr__(self) -> str:
        from medoidkit.report.text import choice_as_text

        return choice_as_text(self.rows, self.k, self.notes)


def _describe_null_result(best: Row) -> str:
    return (
        f"There is no real structure: the best silhouette is {best['silhouette']:.2f}, and this metric's smoothing "
        f"alone gives {best['null_silhouette']:.2f} on shuffled items. The medoids still summarize the items; choose k "
        "by how many you can use."
    )


def _doubts(rows: list[Row], best: Row) -> list[str]:
    top = best["silhouette"]
    if top <= _WEAK:
        return [
            f"There is no real structure: the best silhouette is only {top:.2f}. "
            "The medoids still summarise the items; choose k by how many you can use."
        ]

    scores = [row["silhouette"] for row in rows if row["k"] > 1]
    if len(scores) >= 4 and top < _CLEAR and top - np.median(scores) < _FLAT:
        return ["No k stands out: there is either no real structure, or some at several scales."]
    return _at_the_edge(rows, best)


def _at_the_edge(rows: list[Row], best: Row) -> list[str]:
    edge = f"The best k, {best['k']}, is at the edge of the range."
    if len(rows) > 1 and best is rows[-1]:
        return [f"{edge} Try larger values."]
    if len(rows) > 1 and best is rows[0] and best["k"] > 2:
        return [f"{edge} Try smaller values."]
    return []
