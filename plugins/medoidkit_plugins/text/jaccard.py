"""The Jaccard distance between sets."""

import functools
import itertools
from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from medoidkit.jit import Ragged, sparse
from medoidkit.jit.bits import BitRows, jaccard_block
from medoidkit.jit.sparse import SparseRows
from medoidkit.plugin import (
    KindError,
    Metric,
    are_bit_vectors,
    are_vectors,
    fingerprint,
    is_bit_vector,
    is_frame,
    is_sparse,
    sample,
)
from medoidkit.plugin.numeric import BitMetric
from medoidkit.plugin.words import words

_LONGEST_FOLDED = 1 << 14  # bits; longer fingerprints are nearly empty, and are held as sets of their positions


@dataclass(frozen=True, kw_only=True)
class Jaccard(BitMetric):
    """The share of two sets' members that only one has. Takes sets, token lists, the words of strings, and vectors.

    The members of a vector, or of an RDKit bit vector, are its features that are not zero. Lists of numbers of one
    length are vectors if they hold only 0 and 1, a fraction, or several zeros in one list; else they list members.
    """

    kinds = ("sets", "tokens", "documents", "strings", "vectors")
    triangle = True
    upper_bound = 1.0

    def fit(self, items: Any, weights: np.ndarray) -> Metric:
        if _are_vectors(items):
            return super().fit(items, weights)
        listed_numbers = are_vectors(items)
        return self.learned(sets=True, sparse=True, listed_numbers=listed_numbers)

    def prepare(self, items: Any) -> BitRows | SparseRows:
        if self.state.get("sets"):
            return _as_sets(items)
        if not self.state["sparse"]:
            return self.bit_rows(items)

        vectors = self.vectors(items, sparse_too=True)
        return vectors.holding(np.ones(len(vectors.values.data)))

    def eligible(self, packed: BitRows | SparseRows) -> np.ndarray:
        sizes = packed.sizes if isinstance(packed, BitRows) else packed.features.lengths
        return sizes > 0

    def notes(self, packed: BitRows | SparseRows, weights: np.ndarray) -> list[str]:
        if not self.state.get("listed_numbers"):
            return super().notes(packed, weights)
        return ["Each list was read as the members of a set. If the lists are vectors, pass them as an array."]

    def cross(self, items: Any, medoids: Any) -> np.ndarray:
        if isinstance(items, BitRows):
            return jaccard_block(items, medoids)

        unshared = sparse.gap_sums(items, medoids, squared=False)
        sizes = np.add.outer(items.features.lengths, medoids.features.lengths)
        return np.divide(2 * unshared, np.maximum(sizes + unshared, 1), out=unshared)

    def dump_items(self, items: Any) -> Any:
        if self.state.get("sets"):
            return [set(item.GetOnBits()) if is_bit_vector(item) else item for item in items]
        return super().dump_items(items)


def _are_vectors(items: Any) -> bool:
    if not isinstance(items, list):
        return True
    if are_bit_vectors(items):
        return items[0].GetNumBits() <= _LONGEST_FOLDED
    if not are_vectors(items):
        return False

    some = np.asarray(sample(items), float)
    rows = some.reshape(len(some), -1)
    repeats_zero = ((rows == 0).sum(axis=1) > 1).any()
    return bool(np.isin(rows, (0, 1)).all() or repeats_zero or (rows != np.rint(rows)).any())


def _as_sets(items: Any) -> SparseRows:
    if is_frame(items) or is_sparse(items):
        raise KindError("sets, token lists, strings or vectors")

    code = functools.cache(fingerprint)
    listed = list(map(_members, items))
    try:
        sets = [sorted(set(map(code, members))) for members in listed]
    except TypeError:
        raise KindError("sets of hashable members") from None
    codes = Ragged.split(np.fromiter(itertools.chain.from_iterable(sets), np.int64), list(map(len, sets)))
    return SparseRows(codes, replace(codes, data=np.ones(len(codes.data))))


def _members(item: Any) -> Iterable[Any]:
    if isinstance(item, str):
        return words(item, single_letters=True)
    if isinstance(item, Set | list | tuple | np.ndarray):
        return item
    if is_bit_vector(item):
        return item.GetOnBits()
    raise KindError("sets, token lists, strings or vectors")
