"""SciPy's other distances, with whatever they estimate from the data frozen at fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from medoidkit.jit import rule, where
from medoidkit.jit.fold import Products, SquaredGaps, WidestGap, fold
from medoidkit.plugin import InputError, ItemError, Metric, require
from medoidkit.plugin.numeric import VectorMetric
from medoidkit_plugins.vectors.metrics import Weighted


@dataclass(frozen=True, kw_only=True)
class _FromScipy(Weighted):
    def prepare(self, items: Any) -> np.ndarray:
        return self.vectors(items)

    def cross(self, items: np.ndarray, medoids: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        weights = self.feature_weights()
        block = cdist(items, medoids, self.name, **({} if weights is None else {"w": weights}))
        if np.isnan(block).any():  # SciPy gives an item NaN against itself if it is all zeros
            block[fold(WidestGap(), items, medoids) == 0] = 0
        return block


@dataclass(frozen=True, kw_only=True)
class Braycurtis(_FromScipy):
    """SciPy's braycurtis distance."""

    def fit(self, items: Any, weights: np.ndarray) -> Metric:
        return super().fit(items, weights).learned(is_non_negative=bool(self.vectors(items).min() >= 0))

    @property
    def upper_bound(self) -> float:
        return 1.0 if self.state.get("is_non_negative") else np.inf


@dataclass(frozen=True, kw_only=True)
class Canberra(_FromScipy):
    """SciPy's canberra distance."""


@rule
class UnequalWeights(NamedTuple):
    weights: np.ndarray

    def step(self, total: Any, item: Any, medoid: Any, feature: int) -> Any:
        return where(item != medoid, total + self.weights[feature], total)


@dataclass(frozen=True, kw_only=True)
class Matching(Weighted):
    """The share of the features that differ, as in scikit-learn's `pairwise_distances`."""

    triangle = True
    upper_bound = 1.0

    def prepare(self, items: Any) -> np.ndarray:
        weights = self.feature_weights()
        require(weights is None or weights.any(), "Every feature has weight 0. At least one must count.")

        is_narrow = isinstance(items, np.ndarray) and items.dtype in (np.bool_, np.uint8, np.int8)
        if is_narrow and items.shape[1:] == (self.state["features"],):
            return items  # widened a block at a time
        return self.vectors(items)

    def cross(self, items: np.ndarray, medoids: np.ndarray) -> np.ndarray:
        weights = self.feature_weights()
        if weights is None:
            weights = np.ones(items.shape[1])
        block = fold(UnequalWeights(weights), items, medoids)
        return np.divide(block, weights.sum(), out=block)


@dataclass(frozen=True, kw_only=True)
class Correlation(Weighted):
    """One minus Pearson's correlation of two vectors."""

    upper_bound = 2.0

    def prepare(self, items: Any) -> np.ndarray:
        vectors = self.vectors(items)
        weights = self.feature_weights()
        is_constant = (vectors == vectors[:, :1]).all(axis=1)
        if is_constant.any():
            row = int(is_constant.argmax())
            raise ItemError(row, "is constant, so it has no correlation with anything. Remove it.")

        centred = vectors - np.average(vectors, axis=1, weights=weights)[:, None]
        if weights is not None:
            centred *= np.sqrt(weights)
        centred /= np.sqrt(2 * np.einsum("ij,ij->i", centred, centred))[:, None]
        return centred

    def cross(self, items: np.ndarray, medoids: np.ndarray) -> np.ndarray:
        return fold(SquaredGaps(), items, medoids)


@dataclass(frozen=True, kw_only=True)
class Seuclidean(VectorMetric):
    """Euclidean distance, with each feature divided by its standard deviation.

    V: the variance of each feature; by default those of the fitted items.
    """

    triangle = True

    V: Sequence[Any] | None = None

    def fit(self, items: Any, weights: np.ndarray) -> Metric:
        vectors = self.vectors(items)
        total = weights.sum()
        centre = np.average(vectors, axis=0, weights=weights)
        spread = (vectors - centre) * np.sqrt(weights / (total - 1 if total >= 2 else total))[:, None]
        spread[:, np.ptp(vectors, axis=0) == 0] = 0
        return super().fit(items, weights).learned(centre=centre, whitening=self._whitening(spread))

    def _whitening(self, spread: np.ndarray) -> np.ndarray:
        if self.V is None:
            return _reciprocals(np.linalg.norm(spread, axis=0))
        variances = _checked("V", self.V, spread.shape[1:])
        require((variances > 0).all(), "The variances in V must be above 0.")
        return 1 / np.sqrt(variances)

    def prepare(self, items: Any) -> np.ndarray:
        centred = self.vectors(items) - self.state["centre"]
        whitening = self.state["whitening"]
        return (
            centred * whitening if whitening.ndim == 1 else np.ascontiguousarray(fold(Products(), centred, whitening.T))
        )

    def cross(self, items: np.ndarray, medoids: np.ndarray) -> np.ndarray:
        return fold(SquaredGaps(), items, medoids, root=True)


@dataclass(frozen=True, kw_only=True)
class Mahalanobis(Seuclidean):
    """Euclidean distance once the covariance is taken out. Directions without variance do not count.

    V: the covariance matrix; by default that of the fitted items.
    VI: its inverse, to give instead.
    """

    VI: Sequence[Any] | None = None

    def _whitening(self, spread: np.ndarray) -> np.ndarray:
        require(self.V is None or self.VI is None, "Give the covariance V or its inverse VI, not both.")
        features = spread.shape[1]
        if self.VI is not None:
            scales, axes, roots = _factors("VI", self.VI, features)
            return scales[:, None] * axes * roots
        if self.V is not None:
            scales, axes, roots = _factors("V", self.V, features)
            return _reciprocals(scales)[:, None] * axes * _reciprocals(roots)

        scales = super()._whitening(spread)
        _, deviations, axes = np.linalg.svd(spread * scales, full_matrices=False)
        inverse = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > 1e-8 * deviations[0])
        return scales[:, None] * axes.T * inverse


def _reciprocals(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def _checked(option: str, given: Sequence[Any], shape: tuple[int, ...]) -> np.ndarray:
    message = f"{option} must be finite numbers of shape {shape}, to match the features."
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError):
        raise InputError(message) from None
    require(values.shape == shape and np.isfinite(values).all(), message)
    return values


def _factors(option: str, given: Sequence[Any], features: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scales, axes and roots such that the matrix is `F @ F.T`, where `F = scales[:, None] * axes * roots`.

    The scales come out first, so that features in very different units keep their precision.
    """
    matrix = _checked(option, given, (features, features))
    scales = np.sqrt(abs(matrix.diagonal()))
    scaled = (matrix + matrix.T) / 2 * np.outer(_reciprocals(scales), _reciprocals(scales))
    eigenvalues, axes = np.linalg.eigh(scaled)

    largest = abs(eigenvalues).max()
    float32_noise = 1e-6 * largest
    require(eigenvalues[0] >= -float32_noise, f"{option} must be positive semi-definite, as a covariance matrix is.")
    float64_noise = features * np.finfo(float).eps * largest
    return scales, axes, np.sqrt(np.where(eigenvalues > float64_noise, eigenvalues, 0))


SCIPY_METRICS = [Correlation, Seuclidean, Mahalanobis, Braycurtis, Canberra, Matching]
