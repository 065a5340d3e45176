"""`cluster`."""

import os
import time
from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from medoidkit.api.goal import Goal
from medoidkit.api.task import Request, Task
from medoidkit.collection.gather import gather_with_candidates
from medoidkit.execution.settings import Runtime
from medoidkit.methods import Method, as_method
from medoidkit.plugin.defaults import attach_radius
from medoidkit.results.clustering import Clustering
from medoidkit.shards.shards import is_sharded
from medoidkit.threads import using_cores


def cluster(
    items: Any,
    k: int | None = None,
    *,
    metric: Any = None,
    method: Method | str = "auto",
    weights: ArrayLike | None = None,
    candidates: Any = None,
    keep: Iterable[int] = (),
    exclude: Iterable[int] = (),
    max_distance: float | None = None,
    objective: str = "sum",
    capacity: float | str | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    memory: str | int = "2GB",
    cache: str | os.PathLike[str] | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> Clustering:
    """Pick the k items that best represent a collection, and assign every item to the nearest of them.

    Parameters
    ----------
    items : list, array, sparse matrix, data frame or Dataset
        Under `metric="precomputed"`, their matrix. A Dask bag, array or data frame stays on the workers of `executor`
        or of Dask's default client; "auto", "sampled", "clara", "clarans" and "leaders" take one.
    k : int, optional
        The number of medoids. Or give `max_distance`.
    metric : str, Metric or function of (item, medoid), optional
        By default it follows from the items and `max_distance`, options and all.
    method : str or Method
        "auto", or one of `medoidkit.methods` or its name in lower case.
    weights : array of numbers, optional
        How many copies each item stands for.
    candidates : like items, optional
        The medoids are chosen among these, which cost nothing themselves. `keep`, `exclude`, `init` and the result's
        `medoid_indices` then count candidates. Under `"precomputed"` it names the matrix's columns.
    keep, exclude : positions
        Of the items that must, or may not, be medoids.
    max_distance : float, optional
        Instead of k: as many medoids as it takes to leave no item farther than this from one.
        With k: no item costs more than this, and one that lies beyond it gets cluster -1.
        It is an error if it spans the metric's whole range, or is between 0 and 1 for an integer-valued metric.
    objective : "sum", "max" or "silhouette"
        The least sum of the distances, the least worst distance, or the highest mean medoid silhouette.
    capacity : float or "equal", optional
        The most that a cluster may weigh; "equal" is the total over k, rounded up. An item may then belong to
        another medoid than its nearest, which `predict` still gives.
    seed : int or None
        The same seed gives the same result, wherever the work runs.
    n_jobs : int, optional
        Cores to use; by default all that the process may.
    memory : str or int
        The most that the values may take. Past it, "auto" holds no whole matrix.
    cache : path, optional
        A folder that keeps finished blocks, so that a run can resume.
    executor : distributed.Client or concurrent.futures.Executor, optional
        Where to compute the blocks.
    progress : bool, optional
        Whether to show a bar; by default on terminals and in notebooks.

    Returns
    -------
    Clustering
        With `medoids`, `labels` and `cost`.

    Examples
    --------
    >>> result = cluster(["cat", "cot", "cut", "horse", "house", "mouse"], k=2)
    >>> result.medoids, result.cost
    (['cat', 'house'], 4.0)
    >>> result.predict(["moose"]).tolist()
    [1]
    >>> cluster([0, 1, 2, 10, 11], k=2, candidates=[-5, 0.5, 6, 12]).medoids
    [0.5, 12]
    """
    began = time.monotonic()
    chosen = as_method(method)
    goal = Goal(objective, capacity, max_distance).as_objective(k is not None, chosen)
    request = Request(
        ks=[] if k is None else [k],
        radius=None if max_distance is None else float(max_distance),
        method=chosen,
        objective=goal,
        keep=keep,
        exclude=exclude,
        seed=seed,
        runtime=Runtime.checked(n_jobs, memory, cache, executor, progress),
    )

    metric = attach_radius(metric, request.radius)
    with using_cores(request.runtime.n_jobs):
        if is_sharded(items):
            from medoidkit.api.sharded import cluster_shards

            return cluster_shards(items, metric, weights, candidates, request, began)

        collection, pool = gather_with_candidates(items, candidates, metric, weights)
        return Clustering(Task(collection, pool, request).outcome(began))
