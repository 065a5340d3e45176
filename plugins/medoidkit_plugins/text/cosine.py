"""The cosine distance, of TF-IDF vectors or of vectors as they are."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from medoidkit.jit.fold import SquaredGaps, fold
from medoidkit.jit.sparse import SparseRows, gap_sums
from medoidkit.plugin import KindError, Metric, Packed, fingerprint
from medoidkit.plugin.numeric import VectorMetric
from medoidkit_plugins.text import tfidf

_BATCH = 1 << 15  # documents whose words are held at a time


@dataclass(frozen=True, eq=False)
class Directions(Packed):
    units: Any
    """Vectors of length 1, or 0."""
    blank: np.ndarray
    """0 for an item with a direction; otherwise a code that it shares only with its copies."""

    @classmethod
    def of(cls, vectors: Any, texts: list[str] | None = None, *, in_place: bool = False) -> "Directions":
        if isinstance(vectors, SparseRows):
            rows = np.repeat(np.arange(len(vectors)), vectors.values.lengths)
            norms = np.sqrt(np.bincount(rows, np.square(vectors.values.data), len(vectors)))
            units = vectors.holding(vectors.values.data / norms[rows])
        else:
            norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
            units = np.divide(vectors, np.where(norms > 0, norms, 1)[:, None], out=vectors if in_place else None)
        blank = np.zeros(len(norms), np.int64)
        blank[norms == 0] = [1 + fingerprint(texts[row]) if texts else 1 for row in np.flatnonzero(norms == 0)]
        return cls(units, blank)


def cosine_block(items: Directions, medoids: Directions) -> np.ndarray:
    """Half the squared gap of unit vectors, which unlike 1 - x.y is exact for near pairs."""
    if isinstance(items.units, SparseRows):
        block = gap_sums(items.units, medoids.units, squared=True, size=1.0)
        block *= 0.5
    else:
        block = fold(SquaredGaps(), items.units, medoids.units, scale=0.5)

    if items.blank.any() or medoids.blank.any():
        block[:, medoids.blank != 0] = 1
        rows = np.flatnonzero(items.blank)
        block[rows] = items.blank[rows, None] != medoids.blank
    return block


def are_texts(items: Any) -> bool:
    return isinstance(items, list) and all(isinstance(item, str) for item in items)


def batches(items: Any) -> list[list[str]]:
    if not are_texts(items):
        raise KindError("documents as strings")
    return [items[start : start + _BATCH] for start in range(0, len(items), _BATCH)]


@dataclass(frozen=True, kw_only=True)
class Cosine(VectorMetric):
    """One minus the cosine: of TF-IDF vectors for strings, and of dense or sparse vectors as they are.

    An empty document or zero vector is at 1 from all others, and is no medoid while others are left.
    """

    kinds = ("documents", "vectors", "strings")

    @property
    def upper_bound(self) -> float:
        """TF-IDF vectors are non-negative, so their cosine is too."""
        return 1.0 if "vocabulary" in self.state else 2.0

    def fit(self, items: Any, weights: np.ndarray) -> Metric:
        if not are_texts(items):
            return super().fit(items, weights)
        counts, vocabulary = tfidf.count_words(items)
        return self.learned(vocabulary=vocabulary, idf=tfidf.inverse_frequencies(counts, weights), sparse=True)

    def prepare(self, items: Any) -> Directions:
        if "vocabulary" not in self.state:
            is_converted = isinstance(items, np.ndarray) and items.dtype == np.float32  # so the vectors are a copy
            return Directions.of(self.vectors(items, sparse_too=True), in_place=is_converted)
        from scipy import sparse

        counts = sparse.vstack([tfidf.count_words(batch, self.state["vocabulary"])[0] for batch in batches(items)])
        return Directions.of(SparseRows.of(tfidf.weighted(counts.tocsr(), self.state["idf"])), items)

    def eligible(self, packed: Directions) -> np.ndarray:
        return packed.blank == 0

    def cross(self, items: Directions, medoids: Directions) -> np.ndarray:
        return cosine_block(items, medoids)
