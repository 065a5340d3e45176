"""scikit-learn estimators: thin layers over `cluster`, with the arguments of scikit-learn-extra."""

import contextlib
import dataclasses
import functools
import logging
import numbers
import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_array, check_is_fitted, check_random_state, validate_data

from medoidkit import methods
from medoidkit.api.clustering import cluster
from medoidkit.api.matrix import pairwise
from medoidkit.errors import InputError, TooFewItemsError, require
from medoidkit.items.containers import as_items, count, is_dask, is_frame, is_sparse, take
from medoidkit.items.dataset import Dataset
from medoidkit.options import is_whole, options_of
from medoidkit.plugin.defaults import Unnamed
from medoidkit.plugin.metric import Metric
from medoidkit.plugin.registry import as_metric

_SKLEARN_NAMES = {"l1": "manhattan", "l2": "euclidean"}
_SPARSE_METRIC_NAMES = "euclidean", "sqeuclidean", "manhattan", "cityblock", "cosine", "l1", "l2", "precomputed"


class _Medoids(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    n_clusters: int
    metric: Any
    metric_params: dict[str, Any] | None
    init: Any
    random_state: Any
    n_jobs: int | None
    memory: str | int

    def _method(self, init: Any) -> methods.Method | str:
        raise NotImplementedError

    def _goal(self) -> dict[str, Any]:
        """The arguments of `cluster` that ask for another goal than the least sum."""
        return {}

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, candidates: Any = None) -> Self:
        """Choose the medoids.

        Parameters
        ----------
        X : array or any other items of `cluster`
            Under `metric="precomputed"`, their matrix.
        y : ignored
        sample_weight : array of numbers, optional
            How many copies each item stands for.
        candidates : like X, optional
            The medoids are chosen among these, and `medoid_indices_` counts them.

        Returns
        -------
        self
            With `labels_`, `medoid_indices_`, `cluster_centers_`, `inertia_`, `n_iter_` and `model_`.
        """
        metric = self._metric()
        items = self._checked(X, metric, reset=True, has_candidates=candidates is not None)
        is_matrix = _is_precomputed(metric)
        if candidates is not None and not is_matrix:
            candidates = self._checked(candidates, metric, reset=False)

        k = self.n_clusters
        pool = items if candidates is None else candidates
        if isinstance(pool, Dataset):
            pool = pool.items
        require(is_whole(k) and k >= 1, f"n_clusters must be a whole number, 1 or more; not {k!r}.")
        require(k <= count(pool), f"n_samples={count(pool)} should be >= n_clusters={k}.")

        run = functools.partial(
            cluster,
            items,
            metric=metric,
            weights=sample_weight,
            candidates=candidates,
            seed=self._seed(),
            n_jobs=self.n_jobs,
            memory=self.memory,
            **self._goal(),
        )
        try:
            result = run(k=k, method=self._method(self._start(pool, metric)))
        except TooFewItemsError as error:
            distinct = error.args[0]
            warnings.warn(f"Found {distinct} distinct items, fewer than n_clusters={k}.", ConvergenceWarning, 2)
            result = run(k=distinct)
        except InputError as error:
            if is_matrix and not isinstance(items, Dataset) and (items < 0).sum().sum():
                raise InputError(f"Negative values in data passed to {type(self).__name__}. {error}") from None
            raise

        if result.cut_short:
            warnings.warn("max_iter ended the search while the cost was still falling.", ConvergenceWarning, 2)
        for note in result.choices:
            logging.getLogger("medoidkit").warning(note)

        self.model_ = result.model()
        self.labels_ = result.labels
        self.inertia_ = result.cost
        self.n_iter_ = result.rounds
        self._fill_up_medoids(pool, k)
        self.cluster_centers_ = None if is_matrix else _centres(pool, self.medoid_indices_)
        return self

    def _seed(self) -> int:
        if self.random_state is None:
            return 0
        if is_whole(self.random_state):
            return self.random_state
        return check_random_state(self.random_state).randint(1 << 31)

    def _fill_up_medoids(self, pool: Any, k: int) -> None:
        """scikit-learn expects k clusters even of fewer distinct items. The spare ones are copies, and stay empty."""
        self.medoid_indices_ = self.model_.medoid_indices
        self._columns = np.arange(self.model_.k)
        self._n_features_out = k
        if self.model_.k < k:
            spare = np.setdiff1d(np.arange(count(pool)), self.medoid_indices_)[: k - self.model_.k]
            self.medoid_indices_ = np.append(self.medoid_indices_, spare)
            self._columns = np.append(self._columns, self.model_.predict(take(pool, spare)))

    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each item."""
        items = self._new(X)
        return self.model_.predict(items)

    def transform(self, X: Any) -> np.ndarray:
        """The dissimilarity of each item to each medoid."""
        items = self._new(X)
        return self.model_.transform(items)[:, self._columns]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the cost of these items."""
        items = self._new(X)
        distances = self.model_.assign(items)[1]
        if self.model_.max_distance is not None:
            distances = np.minimum(distances, self.model_.max_distance)
        return -float(distances.sum() if sample_weight is None else distances @ np.asarray(sample_weight, float))

    def _new(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._checked(X, self.model_.metric, reset=False)

    def _metric(self) -> Metric | Unnamed:
        params = self.metric_params or {}
        if self.metric is None:
            return Unnamed(params)
        if isinstance(self.metric, str):
            return as_metric(_SKLEARN_NAMES.get(self.metric, self.metric), **params)
        return as_metric(self.metric, **params)

    def _checked(self, X: Any, metric: Metric | Unnamed, reset: bool, has_candidates: bool = False) -> Any:
        """Arrays get scikit-learn's checks; strings, ragged series and mixed tables get only the metric's own."""
        if isinstance(X, Dataset):
            return X
        if is_dask(X):
            X = X.compute()
        if _is_precomputed(metric):
            return self._validate_matrix(X, reset, has_candidates)

        kinds = ("",) if isinstance(metric, Unnamed) else metric.kinds or ("any",)

        if "vectors" in kinds and "tables" not in kinds and _means_vectors(X, kinds):
            keeps_type = "sets" in kinds  # booleans are packed into bits
            dtype = "numeric" if keeps_type else [np.float64, np.float32]
            # The metric converts and checks a frame, and may read its names, as haversine does.
            try:
                return validate_data(
                    self, X, accept_sparse="csr", dtype=dtype, reset=reset, skip_check_array=is_frame(X)
                )
            except ValueError as error:
                if reset and any(isinstance(cell, str) for cell in np.asarray(X, object).flat):
                    raise InputError(f'{error}. For a table of numbers and text, pass metric="gower".') from None
                raise
        items = as_items(X)
        if len(getattr(items, "shape", ())) == 2 and "series" not in kinds and (reset or kinds[0] != "tables"):
            validate_data(self, items, skip_check_array=True, reset=reset)  # gower matches new columns by name itself
        if kinds == ("any",) and not is_sparse(items):  # scikit-learn would pass a function its rows as arrays
            with contextlib.suppress(ValueError):
                array = np.asarray(items)
                return array if array.ndim == 2 and array.dtype.kind in "biuf" else items
        return items

    def _validate_matrix(self, X: Any, reset: bool, has_candidates: bool) -> Any:
        """Check the dtype and shape of a precomputed matrix. `cluster` checks its values, which may be infinite."""
        if is_frame(X) and not reset:
            return X  # its columns are matched by name, in any order
        matrix = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=False)
        row_count, column_count = matrix.shape
        expected_count = row_count if reset else getattr(self, "n_features_in_", column_count)
        require(
            has_candidates or column_count == expected_count,
            f"X has {column_count} features, but {type(self).__name__} is expecting {expected_count} features as "
            "input. A precomputed matrix has one column for each fitted item, with inf for an unreachable pair. "
            "In fit it is square, unless candidates= names its columns.",
        )
        validate_data(self, X, skip_check_array=True, reset=reset)
        return X if is_frame(X) else matrix

    def _start(self, items: Any, metric: Metric | Unnamed) -> Any:
        """`init` may also hold items, as in scikit-learn-extra: their nearest fitted items are the start."""
        if self.init is None or isinstance(self.init, str) or all(map(is_whole, self.init)):
            return self.init
        return pairwise(self.init, items, metric=metric).argmin(axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        metric_name = getattr(self.metric, "name", self.metric)
        tags.input_tags.pairwise = tags.input_tags.positive_only = metric_name == "precomputed"
        tags.input_tags.sparse = metric_name in _SPARSE_METRIC_NAMES
        return tags


def _is_precomputed(metric: Metric | Unnamed) -> bool:
    return isinstance(metric, Metric) and metric.name == "precomputed"


def _means_vectors(X: Any, kinds: tuple[str, ...]) -> bool:
    """Whether X is meant as rows of numbers, for a metric that takes those and maybe other kinds."""
    if is_sparse(X) or len(getattr(X, "shape", ())) > 1:
        return "tokens" not in kinds or is_sparse(X) or np.asarray(X[:1]).dtype.kind in "biuf"
    if not hasattr(X, "__iter__") or not hasattr(X, "__len__") or not len(X):
        return True  # for scikit-learn to convert, or refuse
    first = next(iter(X))
    if isinstance(first, list | tuple | np.ndarray):
        return "tokens" not in kinds
    return isinstance(first, numbers.Number)


def _centres(items: Any, positions: np.ndarray) -> Any:
    """The medoids: an array if they are rows of numbers, and otherwise in the container that they came in."""
    medoids = take(items, positions)
    if is_frame(medoids):
        rows = medoids.to_numpy().tolist()
    elif isinstance(medoids, list) and all(isinstance(row, list | tuple) for row in medoids):
        rows = medoids
    else:
        return medoids

    with contextlib.suppress(ValueError):  # ragged
        array = np.array(rows)
        if array.dtype.kind in "biuf":
            return array.astype(float)
    return medoids


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


class KMedoids(_Medoids):
    """k-medoids clustering, by any method of `cluster`. `init` and `max_iter` default to the method's own.

    `random_state=None` is seed 0. `metric=None` lets the metric follow from the items.
    `max_distance`, `objective` and `capacity` are as for `cluster`.

    >>> KMedoids(n_clusters=2).fit([[0], [1], [2], [10], [11]]).cluster_centers_.tolist()
    [[1.0], [10.0]]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        metric: Any = "euclidean",
        method: Any = "auto",
        init: Any = None,
        max_iter: int | None = None,
        random_state: Any = None,
        *,
        max_distance: float | None = None,
        objective: str = "sum",
        capacity: float | str | None = None,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        memory: str | int = "2GB",
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.method = method
        self.init = init
        self.max_iter = max_iter
        self.random_state = random_state
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.memory = memory
        self.max_distance = max_distance
        self.objective = objective
        self.capacity = capacity

    def _goal(self) -> dict[str, Any]:
        return {"max_distance": self.max_distance, "objective": self.objective, "capacity": self.capacity}

    def _method(self, init: Any) -> methods.Method | str:
        method = methods.as_method(self.method)
        given = _given(init=init, max_iter=self.max_iter)
        if not given:
            return method or "auto"
        method = method or methods.FasterPam(search=self.max_iter != 0)
        require(
            given.keys() <= options_of(method).keys(), f"The method {method.name} does not take {' and '.join(given)}."
        )
        return dataclasses.replace(method, **given)


class CLARA(_Medoids):
    """PAM on `n_sampling_iter` samples of `n_sampling` items (by default 80 + 4k), each judged on all items."""

    def __init__(
        self,
        n_clusters: int = 8,
        metric: Any = "euclidean",
        init: Any = "build",
        max_iter: int | None = None,
        n_sampling: int | None = None,
        n_sampling_iter: int = 5,
        random_state: Any = None,
        *,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        memory: str | int = "2GB",
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.init = init
        self.max_iter = max_iter
        self.n_sampling = n_sampling
        self.n_sampling_iter = n_sampling_iter
        self.random_state = random_state
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.memory = memory

    def _method(self, init: Any) -> methods.Method:
        return methods.Clara(self.n_sampling_iter, self.n_sampling, **_given(init=init, max_iter=self.max_iter))


class CLARANS(_Medoids):
    """Randomised search without a matrix: `restarts` descents, each until `neighbors` candidates in a row fail."""

    def __init__(
        self,
        n_clusters: int = 8,
        metric: Any = "euclidean",
        init: Any = "k-medoids++",
        restarts: int = 2,
        neighbors: int | None = None,
        random_state: Any = None,
        *,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        memory: str | int = "2GB",
    ) -> None:
        self.n_clusters, self.metric, self.init, self.restarts, self.neighbors = (
            n_clusters,
            metric,
            init,
            restarts,
            neighbors,
        )
        self.random_state = random_state
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.memory = memory

    def _method(self, init: Any) -> methods.Method:
        return methods.Clarans(self.restarts, self.neighbors, **_given(init=init))
