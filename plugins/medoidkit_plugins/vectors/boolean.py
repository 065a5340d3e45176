"""SciPy's distances for boolean vectors, each a formula in the four counts of a pair's contingency table."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from medoidkit.jit.bits import BitRows, shared_bits
from medoidkit.jit.fold import Products, fold
from medoidkit.plugin.numeric import BitMetric
from medoidkit_plugins.vectors.metrics import Weighted

_CELLS = 1 << 18  # unpacked at a time where features have weights: 2 MB as float64


class Counts(NamedTuple):
    """Blocks of the number, or the weight, of the features that are true on these sides."""

    both: np.ndarray
    only_item: np.ndarray
    only_medoid: np.ndarray
    neither: np.ndarray

    @property
    def one(self) -> np.ndarray:
        return self.only_item + self.only_medoid


@dataclass(frozen=True, kw_only=True)
class _Boolean(BitMetric, Weighted):
    upper_bound = 1.0

    def fraction(self, counts: Counts) -> tuple[np.ndarray, np.ndarray]:
        """The numerator and the denominator of the distance."""
        raise NotImplementedError

    def prepare(self, items: Any) -> BitRows:
        self.feature_weights()  # refuses bad ones before any pair is compared
        return self.bit_rows(items)

    def cross(self, items: BitRows, medoids: BitRows) -> np.ndarray:
        weights = self.feature_weights()
        if weights is None:
            return self._distances(_counts(items, medoids, self.state["features"]))

        step = max(1, _CELLS // len(weights))
        block = np.empty((len(items), len(medoids)))
        for top in range(0, len(items), step):
            for left in range(0, len(medoids), step):
                rows = slice(top, top + step)
                columns = slice(left, left + step)
                block[rows, columns] = self._distances(_weighted_counts(items[rows], medoids[columns], weights))
        return block

    def _distances(self, counts: Counts) -> np.ndarray:
        """Equal vectors are at 0, where some of the formulas give 0/0 and russellrao gives more."""
        above, below = self.fraction(counts)
        return np.divide(above, below, out=np.zeros_like(above), where=(below > 0) & (counts.one > 0))


def _counts(items: BitRows, medoids: BitRows, features: int) -> Counts:
    both = shared_bits(items, medoids)
    only_item = items.sizes[:, None] - both
    only_medoid = medoids.sizes - both
    return Counts(both, only_item, only_medoid, features - medoids.sizes - only_item)


def _weighted_counts(items: BitRows, medoids: BitRows, weights: np.ndarray) -> Counts:
    """Each count is summed by itself: a difference of sums would not be exactly 0 for equal vectors."""
    item = items.unpacked(len(weights))
    medoid = medoids.unpacked(len(weights))
    sides = (item, medoid), (item, ~medoid), (~item, medoid), (~item, ~medoid)
    return Counts(*(fold(Products(), left, right * weights) for left, right in sides))


@dataclass(frozen=True, kw_only=True)
class Dice(_Boolean):
    """SciPy's dice distance, for boolean vectors."""

    def fraction(self, counts: Counts) -> tuple[np.ndarray, np.ndarray]:
        return counts.one, 2 * counts.both + counts.one


@dataclass(frozen=True, kw_only=True)
class Rogerstanimoto(_Boolean):
    """SciPy's rogerstanimoto distance, for boolean vectors."""

    def fraction(self, counts: Counts) -> tuple[np.ndarray, np.ndarray]:
        return 2 * counts.one, counts.both + counts.neither + 2 * counts.one


@dataclass(frozen=True, kw_only=True)
class Russellrao(_Boolean):
    """SciPy's russellrao distance, for boolean vectors."""

    def fraction(self, counts: Counts) -> tuple[np.ndarray, np.ndarray]:
        return counts.neither + counts.one, counts.both + counts.neither + counts.one


@dataclass(frozen=True, kw_only=True)
class Sokalsneath(_Boolean):
    """SciPy's sokalsneath distance, for boolean vectors."""

    def fraction(self, counts: Counts) -> tuple[np.ndarray, np.ndarray]:
        return 2 * counts.one, counts.both + 2 * counts.one


@dataclass(frozen=True, kw_only=True)
class Yule(_Boolean):
    """SciPy's yule distance, for boolean vectors."""

    upper_bound = 2.0

    def fraction(self, counts: Counts) -> tuple[np.ndarray, np.ndarray]:
        discordant = counts.only_item * counts.only_medoid
        return 2 * discordant, counts.both * counts.neither + discordant


BOOLEAN_METRICS = [Dice, Rogerstanimoto, Russellrao, Sokalsneath, Yule]
