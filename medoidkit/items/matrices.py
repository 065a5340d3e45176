"""A user's own matrix of dissimilarities: dense, condensed or sparse, whole or one triangle, with or without names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from medoidkit.errors import InputError, KindError
from medoidkit.items.containers import is_sparse

GivenMatrix = Any
"""An array `[item, candidate]`, SciPy's condensed form, or a CSR array whose absent entries are infinite."""


@dataclass(frozen=True)
class Lines:
    """Some rows, or some columns, of a given matrix. They are what its items and candidates are packed as."""

    matrix: GivenMatrix
    positions: np.ndarray
    unreachable: float = np.inf
    """What a pair counts as if it is infinite or absent."""

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: slice | np.ndarray) -> Self:
        return replace(self, positions=self.positions[index])

    def block(self, columns: np.ndarray) -> np.ndarray:
        """The values of these rows in some columns."""
        if is_sparse(self.matrix):
            return _sparse_block(self.matrix[self.positions], columns, self.unreachable)

        are_neighbours = len(columns) > 8 and (np.diff(columns) == 1).all()
        if self.matrix.ndim == 2 and are_neighbours:  # a slice is copied several times faster
            block = self.matrix[self.positions, columns[0] : columns[-1] + 1]
        else:
            block = entries_at(self.matrix, self.positions[:, None], columns)
        return block if self.unreachable == np.inf else np.where(np.isinf(block), np.float64(self.unreachable), block)


def entries_at(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Of a dense or condensed matrix, with the positions broadcast against each other."""
    if matrix.ndim == 2:
        return matrix[rows, columns]
    if not len(matrix):
        return np.zeros(np.broadcast_shapes(rows.shape, columns.shape))
    low = np.minimum(rows, columns)
    high = np.maximum(rows, columns)
    places = condensed_start(low, shape_of(matrix)[0]) + high - low - 1
    return np.where(low == high, 0, matrix[places])


def _sparse_block(rows: Any, columns: np.ndarray, absent: float) -> np.ndarray:
    wanted, inverse = np.unique(columns, return_inverse=True)
    entries = rows.tocoo()
    places = np.searchsorted(wanted, entries.col).clip(max=len(wanted) - 1)
    found = (wanted[places] == entries.col) & ~np.isposinf(entries.data)

    block = np.full((rows.shape[0], len(wanted)), absent)
    block[entries.row[found], places[found]] = entries.data[found]
    return block[:, inverse]


def shape_of(matrix: GivenMatrix) -> tuple[int, int]:
    """Its rows and columns; for a condensed one, those of the largest square that it could fill."""
    if matrix.ndim == 2:
        return matrix.shape
    size = (1 + math.isqrt(1 + 8 * len(matrix))) // 2
    return size, size


def is_condensed(matrix: GivenMatrix) -> bool:
    size = shape_of(matrix)[0] if matrix.ndim == 1 else 0
    return matrix.shape == (size * (size - 1) // 2,)


def condensed_start(row: Any, size: int) -> Any:
    """Where a row's entries to the right of the diagonal begin."""
    return row * (2 * size - row - 1) // 2


def as_matrix(items: Any) -> GivenMatrix:
    """In a type that the kernels read, and without a copy if it is in one."""
    if is_sparse(items):
        from scipy import sparse

        matrix = sparse.csr_array(items, dtype=np.float32 if items.dtype == np.float32 else float, copy=True)
        matrix.sum_duplicates()
        return matrix

    try:
        matrix = np.asanyarray(items)
        if matrix.dtype.isnative and (matrix.dtype.kind in "iu" or matrix.dtype in (np.float32, np.float64)):
            return matrix
        widened = matrix.astype(float, casting="safe" if matrix.dtype.kind == "c" else "unsafe")
    except (ValueError, TypeError):
        raise KindError("a matrix of numbers") from None

    if matrix.dtype == np.float16:  # its rounding would be taken for real values, now that it is widened
        should_be_zero = widened < 0
        if widened.ndim == 2:
            np.fill_diagonal(should_be_zero, True)
        widened[should_be_zero & (abs(widened) <= 2 * np.finfo(np.float16).eps)] = 0
    return widened


def with_columns(matrix: GivenMatrix, names: Sequence[str] | None, wanted: Sequence[str] | None) -> GivenMatrix:
    """The matrix, whose columns have these `names`, with the `wanted` columns in their order."""
    if names is None or wanted is None or list(names) == list(wanted):
        return matrix

    place_of = {name: place for place, name in enumerate(names)}
    absent = [name for name in wanted if name not in place_of]
    are_distinct = len(place_of) == len(names) and len(set(wanted)) == len(wanted)
    if are_distinct and is_sparse(matrix):  # a list of pairs need not name every column
        matrix = matrix.copy()
        matrix.resize(matrix.shape[0], len(names) + 1)
        return matrix[:, [place_of.get(name, len(names)) for name in wanted]]
    if are_distinct and not absent:
        return matrix[:, [place_of[name] for name in wanted]]

    numbered = list(map(str, range(len(wanted))))
    if numbered in (list(names), list(wanted)):  # one side has no names, so positions decide
        return matrix
    problem = f"lacks the column {absent[0]!r}" if absent else "repeats the name of a column"
    raise InputError(f"The matrix {problem}. Name its columns as the fitted ones, or pass an array in their order.")


def is_triangle(matrix: GivenMatrix) -> bool:
    """Whether one side of the diagonal is empty, and the other stands for it.

    In a dense matrix, 0 and NaN are empty, and the other side must be mostly filled.
    """
    size = matrix.shape[0]
    if matrix.shape != (size, size) or size < 3:
        return False
    if is_sparse(matrix):
        entries = matrix.tocoo()
        return bool((entries.row < entries.col).any() != (entries.row > entries.col).any())
    return _fills_lower_only(matrix) or _fills_lower_only(matrix.T)


def _fills_lower_only(matrix: np.ndarray) -> bool:
    size = len(matrix)
    if any((abs(matrix[row, row + 1 :]) > 0).any() for row in range(size)):
        return False
    filled = sum(np.count_nonzero(matrix[row, :row] > 0) for row in range(size))
    return bool(filled > size * (size - 1) / 4)


def mirrored(triangle: GivenMatrix) -> GivenMatrix:
    """The whole matrix that a triangle stands for."""
    if is_sparse(triangle):
        entries = triangle.tocoo()
        apart = entries.row != entries.col
        return _with_entries(triangle, entries.col[apart], entries.row[apart], entries.data[apart])

    lower = np.tril(triangle if _fills_lower_only(triangle) else triangle.T, -1)
    whole = lower + lower.T
    np.fill_diagonal(whole, np.nan_to_num(triangle.diagonal()))
    return whole


def with_zero_diagonal(matrix: Any) -> Any:
    """A square sparse matrix in which every item can stand for itself."""
    own = np.arange(matrix.shape[0])
    return _with_entries(matrix, own, own, np.zeros(len(own), matrix.dtype))


def _with_entries(matrix: Any, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> Any:
    """Unlike a sum of sparse matrices, this keeps the entries that are 0."""
    from scipy import sparse

    entries = matrix.tocoo()
    places = np.append(entries.row, rows), np.append(entries.col, columns)
    return sparse.csr_array((np.append(entries.data, values), places), matrix.shape)
