"""Chooses and fits the metric for items that stay on the workers: on a sample, and on the extremes of all shards."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from medoidkit.collection.collection import Collection
from medoidkit.collection.gather import chosen_metric, gather
from medoidkit.collection.text_items import read_text_items
from medoidkit.errors import KindError, require
from medoidkit.items.containers import as_items, count, take
from medoidkit.items.frames import SAMPLED
from medoidkit.items.joining import concatenated
from medoidkit.plugin.defaults import Unnamed
from medoidkit.plugin.metric import Items, Metric
from medoidkit.shards.shards import Shards, weights_of

_MERGED_AT_ONCE = 64  # shards' extremes, which are then cut down to their own


class _Extremes(NamedTuple):
    positions: np.ndarray
    items: Items
    weights: np.ndarray


def fit_on_sample(shards: Shards, metric: Any, size: int, random: np.random.Generator) -> Collection:
    """A uniform sample of about so many items, under the fitted metric."""
    positions = np.union1d(random.choice(len(shards), size, replace=False), [shards.heaviest])
    given, chosen, notes = _choose(shards, positions, metric)

    has_extremes = type(chosen).extremes is not Metric.extremes
    if has_extremes and not chosen.fitted:
        positions = np.union1d(positions, _extreme_positions(shards, chosen))
        given, chosen, notes = _choose(shards, positions, metric)  # a default may turn on an outlier

    weights = None if shards.weights is None else shards.weights[positions]
    with shards.locating(positions):
        return replace(gather(given, chosen, weights), drawn_from=positions, notes=notes)


def _choose(shards: Shards, positions: np.ndarray, metric: Any) -> tuple[Items, Metric, list[str]]:
    given = shards.take(positions)
    items = as_items(given)
    if hasattr(items, "attrs"):
        items.attrs[SAMPLED] = len(shards)
    require(
        not (metric is None or isinstance(metric, Unnamed)) or read_text_items(given) is None,
        "The items of this Dask collection are unparsed text: rows of strings, printed vectors, or a frame of one "
        "text column. Convert them to a data frame, an array or a series of strings, or name a metric.",
    )
    with shards.locating(positions):
        return given, *chosen_metric(given, metric)


def _extreme_positions(shards: Shards, metric: Metric) -> np.ndarray:
    starts = [shard.start for shard in shards.filled]
    futures = shards.scheduler.each(_extremes_of_shard, shards.given, shards.given_weights, starts, metric=metric)

    found: list[_Extremes] = []
    for extremes in shards.results("Fitting the metric", futures):
        if len(extremes.positions):
            found.append(extremes)
        if len(found) == _MERGED_AT_ONCE:
            found = [_merged(found, metric)]
    return _merged(found, metric).positions if found else np.zeros(0, np.intp)


def _merged(parts: list[_Extremes], metric: Metric) -> _Extremes:
    positions, items, weights = zip(*parts)
    return _among(_Extremes(np.concatenate(positions), concatenated(items), np.concatenate(weights)), metric)


def _extremes_of_shard(given: Items, weights: np.ndarray | None, start: int, metric: Metric) -> _Extremes:
    items = as_items(given)
    weights = weights_of(given, weights)
    size = count(items)
    return _among(_Extremes(start + np.arange(size), items, np.ones(size) if weights is None else weights), metric)


def _among(some: _Extremes, metric: Metric) -> _Extremes:
    try:
        chosen = metric.extremes(some.items, some.weights)
    except KindError:  # which packing meets again, and explains
        chosen = None
    rows = np.unique(np.asarray(() if chosen is None else chosen, np.intp))
    return _Extremes(some.positions[rows], take(some.items, rows), some.weights[rows])
