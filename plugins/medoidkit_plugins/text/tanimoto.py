"""The Tanimoto distance between fingerprints of bits or counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from medoidkit.jit.bits import BitRows
from medoidkit.jit.fold import AbsoluteGaps, fold
from medoidkit.jit.sparse import SparseRows, gap_sums
from medoidkit.plugin import ItemError, Metric, Packed, are_vectors
from medoidkit.plugin.numeric import BitMetric, is_binary
from medoidkit_plugins.text.jaccard import Jaccard


@dataclass(frozen=True, eq=False)
class CountRows(Packed):
    vectors: Any
    """A dense array, or SparseRows."""
    totals: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Tanimoto(Jaccard):
    """1 - sum(min) / sum(max) of two non-negative vectors, such as count fingerprints. On bits and sets it is jaccard.

    Lists of numbers of one length are vectors.
    """

    def fit(self, items: Any, weights: np.ndarray) -> Metric:
        if isinstance(items, list) and not are_vectors(items):
            return super().fit(items, weights)
        return BitMetric.fit(self, items, weights).learned(keeps_counts=True, binarizes=False)

    def prepare(self, items: Any) -> Any:
        """Binary rows are packed into bits. So are all rows under a saved model without the state `keeps_counts`."""
        is_sparse = self.state["sparse"]
        if not self.state.get("keeps_counts") or (not is_sparse and is_binary(items)):
            return super().prepare(items)

        vectors = self.vectors(items, sparse_too=True)
        if is_sparse:
            row_indices = np.repeat(np.arange(len(vectors)), vectors.values.lengths)
            negative_rows = row_indices[vectors.values.data < 0]
            totals = np.bincount(row_indices, vectors.values.data, len(vectors))
        else:
            negative_rows = np.flatnonzero(vectors.min(axis=1) < 0)
            totals = vectors.sum(axis=1)
        if len(negative_rows):
            raise ItemError(negative_rows[0], "has a negative value, and tanimoto takes counts. Use cosine instead.")
        return CountRows(vectors, totals)

    def eligible(self, packed: Any) -> np.ndarray:
        return packed.totals > 0 if isinstance(packed, CountRows) else super().eligible(packed)

    def cross(self, items: Any, medoids: Any) -> np.ndarray:
        if not isinstance(items, CountRows) and not isinstance(medoids, CountRows):
            return super().cross(items, medoids)

        items, medoids = self._convert_to_counts(items), self._convert_to_counts(medoids)
        if isinstance(items.vectors, SparseRows):
            manhattan = gap_sums(items.vectors, medoids.vectors, squared=False)
        else:
            manhattan = fold(AbsoluteGaps(), items.vectors, medoids.vectors)

        # sum(max) - sum(min) is the Manhattan distance, and sum(max) + sum(min) is the sum of both rows.
        max_sums = (np.add.outer(items.totals, medoids.totals) + manhattan) / 2
        return np.divide(manhattan, max_sums, out=manhattan, where=max_sums > 0)

    def _convert_to_counts(self, rows: BitRows | CountRows) -> CountRows:
        if isinstance(rows, CountRows):
            return rows
        return CountRows(rows.unpacked(self.state["features"]).astype(float), rows.sizes)
