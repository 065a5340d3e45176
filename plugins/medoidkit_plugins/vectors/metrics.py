"""The Minkowski family and great-circle distance. Gaps are taken directly, so near pairs and offsets stay exact."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from medoidkit.jit.fold import AbsoluteGaps, Formula, SquaredGaps, WidestGap, fold
from medoidkit.jit.sparse import SparseRows, gap_sums
from medoidkit.plugin import (
    Index,
    ItemError,
    Metric,
    as_table,
    coordinate_columns,
    is_frame,
    is_longitude_first,
    is_sparse,
    require,
)
from medoidkit.plugin.numeric import VectorMetric, select_columns
from medoidkit_plugins.vectors.tree import Ball, tree_index

_FORMULAS: dict[float, Formula] = {1: AbsoluteGaps(), 2: SquaredGaps(), np.inf: WidestGap()}


@dataclass(frozen=True, kw_only=True)
class Weighted(VectorMetric):
    """A metric with a weight for each feature. `w` is SciPy's name for `weights`."""

    weights: Sequence[float] | None = None
    w: Sequence[float] | None = field(default=None, repr=False)

    def feature_weights(self) -> np.ndarray | None:
        require(self.weights is None or self.w is None, "weights and w are two names for one option. Give one.")
        given = self.w if self.weights is None else self.weights
        if given is None:
            return None
        weights = np.asarray(given)
        features = self.state["features"]
        sound = weights.dtype.kind in "biuf" and np.isfinite(weights).all() and (weights >= 0).all()
        require(sound and weights.shape == (features,), f"weights must be {features} numbers, none negative.")
        return weights.astype(float)


@dataclass(frozen=True, kw_only=True)
class _Norm(Weighted):
    triangle = True
    order: ClassVar[float]
    rooted: ClassVar[bool] = True

    @property
    def _p(self) -> float:
        return self.order

    def fit(self, items: Any, weights: np.ndarray) -> Metric:
        fitted = super().fit(items, weights)
        if (self.weights is None and self.w is None) or is_sparse(items):
            return fitted
        return fitted.learned(origin=np.median(self.vectors(items), axis=0))

    def prepare(self, items: Any) -> Any:
        vectors = self.vectors(items, sparse_too=self._p in (1, 2))
        weights = self.feature_weights()
        if weights is None:
            return vectors
        scales = np.where(weights > 0, weights ** (1 / self._p), 0)
        if isinstance(vectors, SparseRows):
            return vectors.holding(vectors.values.data * scales[vectors.features.data])
        return (vectors - self.state["origin"]) * scales  # a large offset would swallow the gaps when scaled

    def keys(self, packed: Any) -> np.ndarray | None:
        """Without weights, the packed rows are the items, and a data frame need not be converted again."""
        is_plain = isinstance(packed, np.ndarray) and self.weights is None and self.w is None
        return packed if is_plain else None

    def cross(self, items: Any, medoids: Any) -> np.ndarray:
        root = self._p == 2 and self.rooted
        if isinstance(items, SparseRows):
            block = gap_sums(items, medoids, self._p == 2)
            return np.sqrt(block, out=block) if root else block
        if self._p in _FORMULAS:
            return fold(_FORMULAS[self._p], items, medoids, root=root)
        from scipy.spatial.distance import cdist

        return cdist(items, medoids, "minkowski", p=self._p)

    def index(self, medoids: Any, radius: float) -> Index | None:
        return tree_index(self, medoids, Ball(radius, radius if self.rooted else radius**0.5, self._p))


@dataclass(frozen=True, kw_only=True)
class Euclidean(_Norm):
    """The straight-line distance. Takes sparse rows too."""

    order = 2


@dataclass(frozen=True, kw_only=True)
class Sqeuclidean(_Norm):
    """The squared straight-line distance. Takes sparse rows too."""

    order = 2
    rooted = False
    triangle = False


@dataclass(frozen=True, kw_only=True)
class Manhattan(_Norm):
    """The sum of the absolute gaps. Takes sparse rows too."""

    order = 1


@dataclass(frozen=True, kw_only=True)
class Cityblock(Manhattan):
    """SciPy's name for manhattan."""


@dataclass(frozen=True, kw_only=True)
class Chebyshev(_Norm):
    """The widest gap of any feature whose weight is not 0."""

    order = np.inf


@dataclass(frozen=True, kw_only=True)
class Minkowski(_Norm):
    """The p-th root of the sum of the gaps to the power `p`."""

    p: float = 2.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.p > 0, f"p must be above 0, not {self.p}.")
        vars(self)["triangle"] = self.p >= 1

    @property
    def _p(self) -> float:
        return self.p


@dataclass(frozen=True, kw_only=True)
class Haversine(VectorMetric):
    """The great-circle distance of (latitude, longitude) pairs: in radians on a unit sphere, as in scikit-learn.

    For places on Earth in kilometres, set `degrees=True` and `radius=6371`.

    columns: a table's latitude and longitude, by name. By default they are found by their usual names, in any order.
    """

    kinds = ("tables", "vectors")
    triangle = True

    degrees: bool = False
    radius: float = 1.0
    columns: Sequence[str] | None = None

    def fit(self, items: Any, weights: np.ndarray) -> Metric:
        items = _named_if_possible(items)
        if not is_frame(items):
            require(self.columns is None, "columns names two columns, but these items are no table. Leave it out.")
            return super().fit(items, weights).learned(longitude_first=False)

        names = list(map(str, items.columns))
        pair = coordinate_columns(names) if self.columns is None else list(map(str, self.columns))
        if pair is None:
            require(len(names) == 2, "haversine cannot tell the latitude and the longitude. Name them in columns.")
            pair = names[::-1] if is_longitude_first(*names) else names
        require(len(pair) == 2, f"columns must name the latitude and the longitude, not {len(pair)} columns.")

        # The table's own order is kept, since that is how new rows without names will come.
        longitude_first = set(pair) <= set(names) and names.index(pair[1]) < names.index(pair[0])
        chosen = select_columns(items, pair[::-1] if longitude_first else pair)
        return super().fit(chosen, weights).learned(longitude_first=longitude_first)

    @property
    def upper_bound(self) -> float:
        return np.pi * self.radius

    def places(self, items: Any) -> np.ndarray:
        """A row of latitude and longitude for each item."""
        items = _named_if_possible(items)
        longitude_first = self.state.get("longitude_first")  # None in model files that go by position alone
        if longitude_first is not None and not self.state["names"] and is_frame(items) and items.shape[1] == 2:
            longitude_first = is_longitude_first(*map(str, items.columns))

        places = self.vectors(items)
        require(places.shape[1] == 2, f"haversine needs two columns, latitude and longitude, not {places.shape[1]}.")
        return places[:, ::-1] if longitude_first else places

    def prepare(self, items: Any) -> np.ndarray:
        require(0 < self.radius < np.inf, f"radius must be above 0, not {self.radius}.")
        places = self.places(items)
        latitude, longitude = (np.radians(places) if self.degrees else places).T

        outside = (abs(latitude) > np.pi / 2 + 1e-6) | (abs(longitude) > 2 * np.pi + 1e-6)
        if outside.any():
            row = int(outside.argmax())
            cure = "Latitude comes first" if self.degrees else "If these are degrees, set degrees=true"
            raise ItemError(row, f"is no place on a sphere: {places[row].tolist()}. {cure}.")

        ring = np.cos(latitude)
        return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]) / 2

    def cross(self, items: np.ndarray, medoids: np.ndarray) -> np.ndarray:
        block = fold(SquaredGaps(), items, medoids, root=True)  # at diameter 1, a chord is the sine of half its angle
        np.arcsin(np.minimum(block, 1, out=block), out=block)
        return np.multiply(block, 2 * self.radius, out=block)

    def index(self, medoids: np.ndarray, radius: float) -> Index | None:
        chord = np.sin(min(radius / (2 * self.radius), np.pi / 2))
        return tree_index(self, medoids, Ball(radius, chord if chord < 1 else 2.0, 2))


def _named_if_possible(items: Any) -> Any:
    """Dicts and records as a frame; other items as they are."""
    are_dicts = isinstance(items, list) and isinstance(items[0], Mapping)
    are_records = isinstance(items, np.ndarray) and items.dtype.names
    return as_table(items) if are_dicts or are_records else items
