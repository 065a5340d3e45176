"""The values of a user's own matrix, which are looked up, and read in place where the engine can."""

import math
from dataclasses import replace

import numpy as np

from medoidkit.collection.collection import Collection
from medoidkit.collection.given import GivenCollection
from medoidkit.engine.arrays import Costs
from medoidkit.engine.values import Entries, Stored
from medoidkit.execution.settings import Runtime
from medoidkit.items.containers import is_sparse
from medoidkit.values.computed import ComputedValues, read_only

_CLEANED_CELLS = 1 << 21  # a matrix this small is copied if its diagonal is noisy, which would blur a bound


def open_values(items: Collection, pool: Collection, runtime: Runtime) -> ComputedValues:
    """The values between two collections, to be used in a `with` block."""
    if isinstance(items, GivenCollection):
        return GivenValues(items, pool, runtime)
    return ComputedValues(items, pool, runtime)


class GivenValues(ComputedValues):
    items: GivenCollection

    def __init__(self, items: GivenCollection, pool: Collection, runtime: Runtime) -> None:
        # Looking values up gains nothing from workers or a cache.
        super().__init__(items, pool, replace(runtime, cache=None, executor=None))
        self.evaluator = self.evaluator._replace(allows_infinity=True)

    def make_finite(self, radius: float) -> None:
        """The engine sees finite numbers only, so a pair out of reach costs more than any answer that needs none."""
        found = self.items.found
        if not found or not found.has_unreachable:
            return
        weights = self.items.weights
        dearest_answer = found.largest * weights.sum() / weights[weights > 0].min()
        self.unreachable = float(math.ceil(2 * max(dearest_answer, radius)) or 1)
        rows = replace(self.items.packed, unreachable=self.unreachable)
        self.evaluator = self.evaluator._replace(items=rows)

    def stranded(self, distances: Costs) -> np.ndarray:
        return distances >= self.unreachable

    def fits(self, candidates: int, items: int) -> bool:
        return self._in_place() is not None or super().fits(candidates, items)

    def store(self, candidates: np.ndarray, items: np.ndarray | None = None, *, precise: bool = False) -> Stored:
        in_place = self._in_place() if items is None else None
        if in_place is not None:
            self.held = in_place
            return in_place

        stored = super().store(candidates, items, precise=precise)
        was_float32 = np.can_cast(self.items.matrix.dtype, np.float32) and self.unreachable == np.inf
        is_exact = was_float32 and self.cap == np.inf
        return stored._replace(rounded=stored.rounded and not is_exact)

    def _in_place(self) -> Stored | None:
        """The user's own matrix, if the engine can read it as it is."""
        matrix = self.items.matrix
        if self.cap < np.inf:
            return None
        if is_sparse(matrix) or matrix.shape != (len(self.items), len(self.pool)) or self.unreachable < np.inf:
            return None
        if isinstance(matrix, np.memmap) and matrix.nbytes > self.memory:
            return None
        if self.items.is_square and matrix.size <= _CLEANED_CELLS and matrix.diagonal().any():
            return None

        is_symmetric = self.items.found and self.items.found.symmetric
        if not matrix.flags.f_contiguous and not (matrix.flags.c_contiguous and is_symmetric):
            return None
        by_candidate = matrix.T if matrix.flags.f_contiguous else matrix
        return Stored(read_only(by_candidate), np.arange(len(self.pool)), np.arange(len(self.items)))

    def within(self, radius: float, candidates: np.ndarray, items: np.ndarray | None = None) -> Entries:
        if not is_sparse(self.items.matrix):
            return super().within(radius, candidates, items)

        items = np.arange(len(self.items)) if items is None else items
        entries = self.items.matrix[items][:, self.pool.packed.positions[candidates]].tocoo()
        distances = entries.data.astype(float, copy=False)
        is_near = (distances <= radius) & (distances < np.inf)
        return Entries(items[entries.row], entries.col, np.maximum(distances, 0)).select(is_near)

    def known_pairs(self) -> tuple[Entries, float] | None:
        if not is_sparse(self.items.matrix) or self.unreachable == np.inf:
            return None
        return self.within(np.inf, np.arange(len(self.pool))), self.unreachable
