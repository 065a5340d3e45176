"""What a worker does: compute a block, and check it against the laws."""

from typing import Any, NamedTuple

import numpy as np

from medoidkit.errors import InputError
from medoidkit.items.containers import Positions, take
from medoidkit.plugin.laws import noise, unlawful
from medoidkit.plugin.metric import Metric

Arrays = tuple[np.ndarray, ...]

_INFINITY_BITS = np.float64(np.inf).view(np.uint64)  # those of NaN and of negative numbers are greater


class PairError(Exception):
    """A pair has no lawful value. The driver, which knows the items, turns this into a message."""

    def __init__(self, item: int, medoid: int, problem: str) -> None:
        super().__init__(item, medoid, problem)
        self.item = item
        self.medoid = medoid
        self.problem = problem

    def in_words(self, metric: str, item: str, medoid: str) -> str:
        """The message, given the name of the metric and how the two are mentioned."""
        return f"The metric {metric}, on item {item} and medoid {medoid}, {self.problem}"


class StaleCacheError(Exception):
    """The cache gave values that the metric no longer does. Its blocks are gone, so a second try is sound."""


class Evaluator(NamedTuple):
    """All that a worker needs; it is sent once."""

    metric: Metric
    items: Any
    medoids: Any
    allows_infinity: bool = False
    """Whether a pair may be out of reach, as in a given matrix."""

    def block(self, items: Positions, medoids: Positions) -> np.ndarray:
        """The values `[item, medoid]`, in whichever layout the metric chose."""
        try:
            block = self._compute_block(items, medoids)
        except MemoryError:
            raise
        except Exception as error:
            self._find_failing_pair(items, medoids, error)
            raise
        if block.shape != (len(items), len(medoids)):
            raise InputError(
                f"The metric {self.metric.name} returned shape {block.shape} for {len(items)} items and "
                f"{len(medoids)} medoids. It must give one number for each pair, with a row for each item."
            )
        if self._is_plainly_lawful(block):
            return block

        finite = np.isfinite(block)
        slack = noise(block.max(initial=1, where=finite), block.dtype)
        lawful = (block >= -slack) & (finite | self.allows_infinity)
        if not lawful.all():
            row, column = np.argwhere(~lawful)[0]
            raise PairError(items[row], medoids[column], unlawful(block[row, column]))
        return np.maximum(block, 0)

    def _is_plainly_lawful(self, block: np.ndarray) -> bool:
        if block.dtype.kind == "u":
            return True
        if block.dtype == np.float64 and block.view(np.uint64).max() < _INFINITY_BITS:  # which takes just one pass
            return True
        return block.min() >= 0 and (block.dtype.kind == "i" or self.allows_infinity or block.max() < np.inf)

    def _compute_block(self, items: Positions, medoids: Positions) -> np.ndarray:
        block = np.asarray(self.metric.cross(take(self.items, items), take(self.medoids, medoids)))
        if block.dtype.kind not in "iuf":
            block = block.astype(float, casting="safe" if block.dtype.kind == "c" else "unsafe")
        return block

    def _find_failing_pair(self, items: Positions, medoids: Positions, error: Exception) -> None:
        """Bisect a block on which the metric raised `error`, and raise a `PairError` if a single pair causes it."""
        if len(items) == len(medoids) == 1:
            problem = f"raised {type(error).__name__}: {error}"
            error.__suppress_context__ = True  # its context is the same failure in each larger block
            raise PairError(items[0], medoids[0], problem) from error
        longer = items if len(items) > 1 else medoids
        for half in longer[: len(longer) // 2], longer[len(longer) // 2 :]:
            self.block(*((half, medoids) if len(items) > 1 else (items, half)))
