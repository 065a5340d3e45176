"""The items and candidates of a user's own matrix: its rows and its columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from medoidkit.collection.collection import Collection, checked_weights
from medoidkit.collection.inspection import Survey, survey
from medoidkit.errors import InputError, require
from medoidkit.items import matrices
from medoidkit.items.containers import as_items, is_frame, is_sparse
from medoidkit.items.dataset import Dataset
from medoidkit.items.index import get_ids, get_index
from medoidkit.items.matrices import GivenMatrix, Lines
from medoidkit.items.merging import first_equal_items, merge
from medoidkit.plugin.metric import Metric

_ALWAYS_MERGED = 3000  # items up to which a certificate is in reach, and copies would blur it
_WORTH_A_COPY = 0.7  # beyond that, the share of distinct items at which the matrix shrinks to half


@dataclass(frozen=True, kw_only=True)
class GivenCollection(Collection):
    """Its `items` and `packed` are `Lines`."""

    is_square: bool = True
    """Whether the columns are the items again, and not candidates of their own."""
    found: Survey | None = None
    """None until the values are inspected."""

    @property
    def matrix(self) -> GivenMatrix:
        return self.items.matrix

    @property
    def compares_items(self) -> bool:
        return self.is_square and not (self.found and self.found.has_unreachable)

    def inspected(self) -> Self:
        """Raises unless the values keep the laws."""
        return self if self.found else replace(self, found=survey(self.matrix, self.is_square))

    def merged_further(self, memory: int) -> Self:
        """Merges the items whose rows and columns are equal, where that pays for a copy of the matrix."""
        if not self.is_square or is_sparse(self.matrix):
            return self
        symmetric = bool(self.found and self.found.symmetric) or self.matrix.ndim == 1
        first = first_equal_items(lambda *at: matrices.entries_at(self.matrix, *at), len(self), symmetric)
        positions, inverse = merge(first)

        pays = len(self) <= _ALWAYS_MERGED or len(positions) <= _WORTH_A_COPY * len(self)
        if len(positions) == len(self) or not pays or 8 * len(positions) ** 2 > memory:
            return self
        weights = np.bincount(inverse, self.item_weights)
        return replace(self, packed=self.packed[positions], weights=weights, positions=positions, inverse=inverse)

    def at(self, positions: np.ndarray) -> np.ndarray:
        return positions

    def shown(self, positions: np.ndarray) -> list[None]:
        return [None] * len(positions)

    def kind(self) -> None:
        return None


def gather_matrix(given: Any, metric: Metric, weights: Any) -> GivenCollection:
    """The rows of a square matrix, or of new items under a fitted metric. The values are not yet inspected."""
    matrix, names = _matrix_and_names(given)
    if metric.fitted:
        return _of_rows(given, _as_fitted(matrix, names, metric), metric, weights)

    row_names = list(map(str, getattr(given, "index", ()))) if is_frame(given) else None
    if names and row_names and sorted(row_names) == sorted(names):
        matrix = matrices.with_columns(matrix, names, row_names)
        names = row_names

    if not matrices.is_condensed(matrix) and matrix.shape != (matrix.shape[0],) * 2:
        raise InputError(
            f"A precomputed matrix must be square, or condensed as by scipy's pdist; this has shape {matrix.shape}. "
            "If its columns are candidates and its rows other items, name them: candidates=range(columns), or "
            "--candidates columns."
        )
    whole, notes = _completed(matrix)
    fitted = metric.learned(size=matrices.shape_of(whole)[1], names=names)
    return replace(_of_rows(given, whole, fitted, weights), notes=notes)


def gather_rectangle(given: Any, metric: Metric, weights: Any, columns: Any) -> tuple[GivenCollection, GivenCollection]:
    """The rows of a matrix as items, and its columns, which `columns` names, as candidates."""
    matrix, names = _matrix_and_names(given)
    require(matrix.ndim == 2, f"With candidates, the matrix has a column for each; this has shape {matrix.shape}.")
    count = matrix.shape[1]
    if isinstance(columns, str):
        require(columns == "columns", "Under 'precomputed', candidates names the columns; range(columns) will do.")
        ids = names
    else:
        ids = list(map(str, columns))
        require(len(ids) == count, f"candidates names {len(ids)} columns, but the matrix has {count}.")
        if isinstance(columns, range) and columns == range(count):
            ids = names
        elif names and sorted(ids) == sorted(names):
            matrix = matrices.with_columns(matrix, names, ids)
            names = ids

    fitted = metric.learned(size=count, names=names or ids, rectangular=True)
    rows = replace(_of_rows(given, matrix, fitted, weights), is_square=False)
    return rows.inspected(), _of_lines(Lines(matrix, np.arange(count)), fitted, ids, np.ones(count))


def columns_at(positions: np.ndarray, metric: Metric) -> GivenCollection:
    """The medoids of a fitted matrix."""
    return _of_lines(metric.prepare(positions), metric, None, np.ones(len(positions)))


def _matrix_and_names(given: Any) -> tuple[GivenMatrix, list[str] | None]:
    items = as_items(given)
    names = items.columns if is_frame(items) else getattr(given, "columns", None)
    return matrices.as_matrix(items), None if names is None else list(map(str, names))


def _as_fitted(matrix: GivenMatrix, names: list[str] | None, metric: Metric) -> GivenMatrix:
    size = metric.state["size"]
    if matrix.ndim == 2:
        matrix = matrices.with_columns(matrix, names, metric.state.get("names"))
    if (matrix.ndim != 2 and not matrices.is_condensed(matrix)) or matrices.shape_of(matrix)[1] != size:
        raise InputError(
            f"Expected a row for each new item and a column for each of the {size} fitted ones, "
            f"not shape {matrix.shape}."
        )

    # A triangle, or a square without a diagonal, can only be the fitted matrix again.
    if metric.state.get("rectangular") or matrix.shape != (size, size):
        return matrix
    if is_sparse(matrix):
        entries = matrix.tocoo()
        return (
            matrix if (entries.row == entries.col).any() and not matrices.is_triangle(matrix) else _completed(matrix)[0]
        )
    return _completed(matrix)[0]


def _completed(square: GivenMatrix) -> tuple[GivenMatrix, list[str]]:
    """With what people leave out of a square matrix filled in, and the notes that say so."""
    notes = []
    if matrices.is_triangle(square):
        square = matrices.mirrored(square)
        notes.append("One triangle of the matrix is empty, so the other was mirrored.")
    return matrices.with_zero_diagonal(square) if is_sparse(square) else square, notes


def _of_rows(given: Any, matrix: GivenMatrix, metric: Metric, weights: Any) -> GivenCollection:
    size = matrices.shape_of(matrix)[0]
    rows = Lines(matrix, np.arange(size))
    is_dataset = isinstance(given, Dataset)
    item_weights = checked_weights(given.weights if is_dataset and weights is None else weights, size)
    collection = _of_lines(rows, metric, get_ids(given), item_weights)
    return replace(collection, index=get_index(given), reading=given.options if is_dataset else {})


def _of_lines(lines: Lines, metric: Metric, ids: Sequence[str] | None, weights: np.ndarray) -> GivenCollection:
    each = np.arange(len(lines))
    return GivenCollection(
        items=lines,
        ids=ids,
        item_weights=weights,
        metric=metric,
        packed=lines,
        weights=weights,
        positions=each,
        inverse=each,
    )
