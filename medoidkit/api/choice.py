"""`choose_k`."""

import functools
import os
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from medoidkit.api.goal import Goal
from medoidkit.api.task import Request, Task
from medoidkit.collection.collection import Collection
from medoidkit.collection.gather import gather, gather_with_candidates
from medoidkit.errors import InputTypeError, require
from medoidkit.execution.settings import Runtime
from medoidkit.items.containers import take
from medoidkit.methods import Method, as_method
from medoidkit.options import is_whole
from medoidkit.plugin.defaults import attach_radius
from medoidkit.plugin.metric import Metric
from medoidkit.results.choice import Choice, Row
from medoidkit.results.clustering import Clustering
from medoidkit.results.scoring import Scorer
from medoidkit.threads import using_cores
from medoidkit.values.computed import ComputedValues

_RESAMPLES = 20  # each is a whole clustering, so they are few
_NULL_FIT_SIZE = 20_000  # null items that the metric is refitted on, at most
_NULL_SAMPLE_SIZE = 1500  # null items that are clustered, at most
_NULL_ITEM_BUDGET = 3000  # over all replicates: small inputs get several, since their silhouettes vary more
_MAX_NULL_REPLICATES = 10


def choose_k(
    items: Any,
    ks: Iterable[int],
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
    stability: bool | int = False,
    seed: int | None = 0,
    n_jobs: int | None = None,
    memory: str | int = "2GB",
    cache: str | os.PathLike[str] | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> Choice:
    """Cluster for each k from one matrix, each run starting from the last, and suggest the k of the best silhouette.

    Parameters
    ----------
    items, metric, method, weights, candidates, keep, exclude, max_distance, objective, capacity, seed
        As for `cluster`.
    ks : iterable of int
        The values of k to try.
    stability : bool or int
        Also give each cluster's mean Jaccard similarity over this many resamples; 20 for True.
    n_jobs, memory, cache, executor, progress
        As for `cluster`.

    Returns
    -------
    Choice
        With the suggested `k`, a `table` of scores, and the `results` by k.

    Examples
    --------
    >>> choose_k([0, 1, 2, 10, 11, 12, 20, 21, 22], range(2, 6)).k
    3
    """
    if not isinstance(ks, Iterable):
        raise InputTypeError(f"ks must hold the values of k to try, such as range(2, 11); not {ks!r}.")
    ks = list(ks)
    require(ks, "ks is empty. Give the values of k to try, such as range(2, 11).")
    is_count = is_whole(stability) and stability > 0
    require(isinstance(stability, bool) or is_count, "stability is True, or a number of resamples.")
    chosen = as_method(method)
    require(not (chosen and chosen.takes_radius), "choose_k needs a method that takes k.")
    goal = Goal(objective, capacity, max_distance).as_objective(True, chosen)
    is_a_sum = objective == "sum" and capacity is None
    require(is_a_sum or not stability, "stability resamples the least sum, so it goes with no objective or capacity.")

    runtime = Runtime.checked(n_jobs, memory, cache, executor, progress)
    request = Request(
        ks=ks,
        radius=None if max_distance is None else float(max_distance),
        method=chosen,
        objective=goal,
        keep=keep,
        exclude=exclude,
        seed=seed,
        runtime=runtime,
    )
    metric = attach_radius(metric, request.radius)
    with using_cores(runtime.n_jobs):
        collection, pool = gather_with_candidates(items, candidates, metric, weights)
    task = Task(collection, pool, request)
    resamples = _RESAMPLES if stability is True else int(stability)
    null_silhouettes = _compute_null_silhouettes(task)
    return task.run(lambda values: _try_each_k(task, values, resamples, null_silhouettes))


def _compute_null_silhouettes(task: Task) -> dict[int, float]:
    """Return, by k, the highest silhouette of the metric's null items. Empty unless the metric generates them."""
    if type(task.items.metric).generate_null_items is Metric.generate_null_items:
        return {}

    random = np.random.default_rng(task.request.seed)
    runtime = replace(task.request.runtime, cache=None)
    silhouettes: dict[int, float] = {}
    for _ in range(np.clip(_NULL_ITEM_BUDGET // len(task.items), 1, _MAX_NULL_REPLICATES)):
        with using_cores(runtime.n_jobs):
            sample = _draw_null_sample(task.items, random)
        ks = [] if sample is None else [k for k in task.request.ks if 1 < k < len(sample)]
        if sample is None or not ks:
            break
        null_task = Task(sample, sample, Request(ks=ks, method=None, seed=task.request.seed, runtime=runtime))
        for row in null_task.run(functools.partial(_try_each_k, null_task, resamples=0, null_silhouettes={})).rows:
            silhouettes[row["k"]] = max(row["silhouette"], silhouettes.get(row["k"], -1))
    return silhouettes


def _draw_null_sample(collection: Collection, random: np.random.Generator) -> Collection | None:
    """Refit the metric on its null items, and return a sample of them."""
    indices = random.permutation(np.flatnonzero(collection.weights))[:_NULL_FIT_SIZE]
    null_items = collection.metric.generate_null_items(collection.at(collection.positions[indices]), random)
    if null_items is None:
        return None
    weights = collection.weights[indices]
    metric = collection.metric.fit(null_items, weights)
    sample_size = min(len(indices), _NULL_SAMPLE_SIZE)
    return gather(take(null_items, range(sample_size)), metric, weights[:sample_size])


def _try_each_k(task: Task, values: ComputedValues, resamples: int, null_silhouettes: dict[int, float]) -> Choice:
    scorer = Scorer(values, task.request.seed)
    rows = []
    results = {}
    earlier = None
    for k in sorted(set(map(int, task.request.ks))):
        outcome = task.solve(values, k, time.monotonic(), earlier)
        if task.objective.name == "sum":  # the best medoids of another objective seldom grow from a smaller k's
            earlier = outcome.assignment.medoids
        results[k] = Clustering(outcome)

        row: Row = {"k": k, "cost": outcome.cost, **scorer.silhouettes(outcome)}
        row["smallest"] = int(results[k].sizes.min())
        if null_silhouettes:
            row["null_silhouette"] = null_silhouettes.get(k, np.nan)
        if resamples:
            row["stability"] = scorer.stability(outcome, resamples)
        rows.append(row)
    return Choice.of(rows, results, scorer.notes, task.objective.name)
