"""Checks vectors, and the base of the metrics that take them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from medoidkit.errors import InputError, ItemError, KindError, require
from medoidkit.items.containers import are_bit_vectors, count, is_bit_vector, is_frame, is_sparse, take
from medoidkit.jit import fold, sparse
from medoidkit.jit.bits import BitRows
from medoidkit.jit.sparse import SparseRows
from medoidkit.jit.tiles import copy_into
from medoidkit.plugin.metric import Items, Metric, Prepared

_CELLS = 1 << 18  # checked and packed at a time: 2 MB where they pass through float64
_ROWS_PER_CHUNK = 512  # converted to float64 at a time by `is_binary`


def as_vectors(items: Items, what: str = "vectors of one length") -> np.ndarray:
    """A float64 array with a finite row for each item; plain numbers are vectors of one feature. May be `items`."""
    if is_sparse(items):
        raise KindError(f"dense {what}")
    vectors = _as_floats(items)
    if vectors is None:
        raise KindError(f"numeric {what}")
    vectors = vectors.reshape(len(vectors), -1)
    if not np.isfinite(vectors).all():
        row, column = np.argwhere(~np.isfinite(vectors))[0]
        cure = "Fill it in, drop the row, or name a metric that takes gaps."
        raise ItemError(row, f"has {vectors[row, column]} in column {column}. {cure}")
    return vectors


def is_binary(items: Items) -> bool:
    """Whether `items` are bit vectors, or dense or sparse vectors that contain only 0 and 1."""
    if are_bit_vectors(items) or getattr(items, "dtype", None) == np.bool_:
        return True
    if is_sparse(items):
        return _has_only_bits(items.data)
    if isinstance(items, np.ndarray) and items.dtype.kind in "iu":
        return bool(items.min() >= 0 and items.max() <= 1)

    item_count = count(items)
    starts = range(0, item_count, _ROWS_PER_CHUNK)
    chunks = (take(items, range(start, min(start + _ROWS_PER_CHUNK, item_count))) for start in starts)
    return all(values is not None and _has_only_bits(values) for values in map(_as_floats, chunks))


def _has_only_bits(values: np.ndarray) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def _as_floats(items: Items) -> np.ndarray | None:
    """None unless the items are numbers or rows of numbers. Text that spells a number is still text."""
    try:
        array = _cells(items) if is_frame(items) else np.asarray(items)
        if array.dtype.kind not in "biufO" or array.ndim > 2 or not array.size:
            return None
        if array.dtype == object and any(isinstance(value, str) for value in array.flat):
            return None
        if array.flags.c_contiguous or array.ndim == 1:
            return np.ascontiguousarray(array, float)

        rows = np.empty(array.shape)
        copy_into(rows, 0, 0, array)
        return rows
    except (TypeError, ValueError):
        return None


def _cells(frame: Any) -> np.ndarray:
    """Left to itself, pandas makes an object of each cell if one column is boolean or nullable."""
    are_numbers = all(getattr(dtype, "kind", "O") in "biuf" for dtype in frame.dtypes)
    return frame.to_numpy(float) if are_numbers else frame.to_numpy()


def select_columns(frame: Any, names: Sequence[str]) -> Any:
    """These columns of a frame, in this order."""
    present = list(map(str, frame.columns))
    if present == list(names):
        return frame

    labels = dict(zip(present, frame.columns))
    repeats = Counter(present) | Counter(names)
    for name in names:
        require(name in labels, f"These rows lack the column {name!r}, which the metric compares.")
        require(repeats[name] == 1, f"Two columns are named {name!r}, so they cannot be matched by name. Rename one.")
    return frame[[labels[name] for name in names]]


@dataclass(frozen=True, kw_only=True)
class VectorMetric(Metric):
    """Learns how many features there are, their names, and whether they are stored sparsely."""

    kinds: ClassVar[tuple[str, ...]] = ("vectors",)
    symmetric = True
    thread_safe = True

    def fit(self, items: Items, weights: np.ndarray) -> Metric:
        features = items.shape[1] if is_sparse(items) else as_vectors(take(items, range(1))).shape[1]
        names = list(map(str, items.columns)) if is_frame(items) else None
        return self.learned(features=features, sparse=is_sparse(items), names=names)

    def vectors(self, items: Items, sparse_too: bool = False) -> Any:
        """New items in the form of the fitted ones: an array or, if that is allowed, SparseRows."""
        names = self.state.get("names")
        if names and is_frame(items):
            items = select_columns(items, names)
        stays_sparse = sparse_too and self.state.get("sparse", is_sparse(items))
        if not is_sparse(items) or not stays_sparse:
            fitted_dense = not self.state.get("sparse", True)
            items = as_vectors(items.toarray() if is_sparse(items) and fitted_dense else items)

        if items.shape[1] != self.state.get("features", items.shape[1]):
            raise InputError(
                f"These vectors have {items.shape[1]} features, but the fitted ones {self.state['features']}."
            )
        return SparseRows.of(items) if stays_sparse else items

    def tiling(self, packed: Prepared) -> tuple[int, int]:
        return sparse.TILING if self.state.get("sparse") else fold.tiling(self.state.get("features", 1))


@dataclass(frozen=True, kw_only=True)
class BitMetric(VectorMetric):
    """A metric that reads only which features are not zero, and holds a bit for each."""

    def fit(self, items: Items, weights: np.ndarray) -> Metric:
        if are_bit_vectors(items):
            return self.learned(features=items[0].GetNumBits(), sparse=False, names=None)
        return super().fit(items, weights).learned(binarizes=not is_binary(items))

    def notes(self, packed: Prepared, weights: np.ndarray) -> list[str]:
        if not self.state.get("binarizes"):
            return []
        return [
            f"{self.name} is defined on presence and absence, so every non-zero value counted as 1. To compare "
            "counts, use tanimoto (jaccard's form for counts) or braycurtis (dice's)."
        ]

    def bit_rows(self, items: Items) -> BitRows:
        """Pack the items a few at a time, so that no copy of them all is made."""
        size = count(items)
        features = self.state["features"]
        packed = np.zeros((size, _words(features) * 8), np.uint8)

        step = max(1, _CELLS // features)
        for start in range(0, size, step):
            part = take(items, range(start, min(start + step, size)))
            try:
                truths = self._truths(part)
            except ItemError as error:
                raise ItemError(start + error.position, error.problem) from None
            packed[start : start + step, : -(-features // 8)] = np.packbits(truths, axis=1)

        return BitRows.of(packed.view(np.uint64))

    def _truths(self, items: Items) -> np.ndarray:
        features = self.state["features"]
        if are_bit_vectors(items):
            return _spelt_out(items, features)
        is_whole_array = isinstance(items, np.ndarray) and items.dtype.kind in "biu"
        if is_whole_array and items.shape[1:] == (features,):
            return items if items.dtype == bool else items != 0
        return self.vectors(items) != 0

    def keys(self, packed: Prepared) -> np.ndarray | None:
        return packed.words if isinstance(packed, BitRows) else None

    def tiling(self, packed: Prepared) -> tuple[int, int]:
        if isinstance(packed, BitRows):
            return fold.tiling(packed.words.shape[1])
        return super().tiling(packed)

    def dump_items(self, items: Items) -> Any:
        return _spelt_out(items, self.state["features"]) if are_bit_vectors(items) else items


def _words(features: int) -> int:
    return -(-features // 64)


def _spelt_out(bit_vectors: list[Any], features: int) -> np.ndarray:
    """Bit vectors as the rows of a boolean array."""
    for position, item in enumerate(bit_vectors):
        if not is_bit_vector(item) or item.GetNumBits() != features:
            raise ItemError(position, f"is no bit vector of {features} bits. Make all fingerprints in the same way.")
    digits = "".join(item.ToBitString() for item in bit_vectors).encode()
    return np.frombuffer(digits, np.uint8).reshape(-1, features) == ord("1")
