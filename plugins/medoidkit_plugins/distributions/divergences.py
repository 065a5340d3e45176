"""Divergences between histograms whose bins have no order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from medoidkit.jit import inline, reinterpret, rule
from medoidkit.jit.fold import Products, SquaredGaps, fold
from medoidkit.plugin import Packed, require
from medoidkit_plugins.distributions.histograms import HistogramMetric

_NEAR = 1e-5  # below this, a difference of entropies has lost too many digits
_CELLS = 1 << 18  # of near pairs' histograms, that are copied at a time


@dataclass(frozen=True, eq=False)
class _Histograms(Packed):
    shares: np.ndarray
    entropy: np.ndarray


@dataclass(frozen=True, eq=False)
class _Factors(Packed):
    """The product of an item's row and a medoid's is their cross-entropy, less the item's entropy."""

    as_item: np.ndarray
    """The shares, and then the entropy."""
    as_medoid: np.ndarray
    """Minus their logarithms, and then -1."""


def _logs(shares: np.ndarray) -> np.ndarray:
    return np.log(shares, out=np.zeros_like(shares), where=shares > 0)


def _kl_terms(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """p log(p / q) - p + q, which is never negative, and accurate where p is near q."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(p > 0, p * np.where(p > q / 2, np.log1p((p - q) / q), np.log(p / q)), 0) - (p - q)


def _js_terms(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    mixture = (p + q) / 2
    return (_kl_terms(p, mixture) + _kl_terms(q, mixture)) / 2


def _redo_near(block: np.ndarray, items: np.ndarray, medoids: np.ndarray, terms: Callable[..., np.ndarray]) -> None:
    """Compute the least values of a block again, as sums of accurate terms."""
    columns, rows = np.divmod(np.flatnonzero(block.T < _NEAR), len(items))
    step = 1 + _CELLS // items.shape[1]
    for start in range(0, len(rows), step):
        some = slice(start, start + step)
        p = items[rows[some]]
        q = medoids[columns[some]]

        values = np.zeros(len(p))
        differs = (p != q).any(axis=1)  # most near pairs are an item and itself
        if differs.any():
            values[differs] = terms(p[differs], q[differs]).sum(axis=1).clip(0)
        block[rows[some], columns[some]] = values


@dataclass(frozen=True, kw_only=True)
class Kl(HistogramMetric):
    """The Kullback-Leibler divergence KL(item || medoid), in nats. It is not symmetric.

    smoothing: the share that an empty bin is given before the histogram is scaled to 1 again, so that values are
        finite. Histograms without empty bins stay as they are.
    """

    symmetric = False

    smoothing: float = 1e-9

    def prepare(self, items: Any) -> _Factors:
        require(0 < self.smoothing < 1, f"smoothing must be between 0 and 1, not {self.smoothing}.")
        shares = self.shares(items)
        is_empty = shares == 0
        shares += self.smoothing * is_empty
        shares /= 1 + self.smoothing * is_empty.sum(axis=1, keepdims=True)

        surprises = -np.log(shares)
        entropy = (shares * surprises).sum(axis=1)
        return _Factors(np.column_stack([shares, entropy]), np.column_stack([surprises, np.full(len(shares), -1.0)]))

    def cross(self, items: _Factors, medoids: _Factors) -> np.ndarray:
        block = fold(Products(), items.as_item, medoids.as_medoid)
        _redo_near(block, items.as_item[:, :-1], medoids.as_item[:, :-1], _kl_terms)
        return block


@inline
def _log(x: Any) -> Any:
    """The natural logarithm of positive lanes, to about 1e-16; 0 gives a finite value.

    With x = m 2^e and m within a root of 2 from 1, log m = 2 atanh((m - 1) / (m + 1)), whose series is short.
    """
    bits = reinterpret(x, np.int64) + (0x3FF0000000000000 - 0x3FE6A09E667F3BCD)
    exponent = reinterpret((bits >> 52) | 0x4330000000000000, np.float64) - (2.0**52 + 1023)
    m = reinterpret((bits & 0x000FFFFFFFFFFFFF) + 0x3FE6A09E667F3BCD, np.float64)
    s = (m - 1.0) / (m + 1.0)
    z = s * s
    series = 2 / 11 + z * (2 / 13 + z * (2 / 15 + z * (2 / 17 + z * (2 / 19))))
    series = 2.0 + z * (2 / 3 + z * (2 / 5 + z * (2 / 7 + z * (2 / 9 + z * series))))
    return exponent * 0.6931471805599453 + s * series


@rule
class MixtureEntropy(NamedTuple):
    options: None = None

    def step(self, total: Any, item: Any, medoid: Any, feature: int) -> Any:
        mixture = (item + medoid) * 0.5
        return total - mixture * _log(mixture)


@dataclass(frozen=True, kw_only=True)
class JensenShannon(HistogramMetric):
    """The root of the Jensen-Shannon divergence in bits, from 0 to 1."""

    triangle = True
    upper_bound = 1.0

    def prepare(self, items: Any) -> _Histograms:
        shares = self.shares(items)
        return _Histograms(shares, -(shares * _logs(shares)).sum(axis=1))

    def cross(self, items: _Histograms, medoids: _Histograms) -> np.ndarray:
        block = fold(MixtureEntropy(), items.shares, medoids.shares)
        block -= np.add.outer(medoids.entropy / 2, items.entropy / 2).T
        _redo_near(block, items.shares, medoids.shares, _js_terms)
        return np.sqrt(np.minimum(block / np.log(2), 1, out=block), out=block)


@dataclass(frozen=True, kw_only=True)
class Jensenshannon(JensenShannon):
    """SciPy's name and scale for jensen_shannon: in nats."""

    upper_bound = float(np.sqrt(np.log(2)))

    def cross(self, items: _Histograms, medoids: _Histograms) -> np.ndarray:
        return super().cross(items, medoids) * np.sqrt(np.log(2))


@dataclass(frozen=True, kw_only=True)
class Hellinger(HistogramMetric):
    """The Hellinger distance, from 0 to 1."""

    triangle = True
    upper_bound = 1.0

    def prepare(self, items: Any) -> np.ndarray:
        return np.sqrt(self.shares(items) / 2)

    def cross(self, items: np.ndarray, medoids: np.ndarray) -> np.ndarray:
        return fold(SquaredGaps(), items, medoids, root=True)
