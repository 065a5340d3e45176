"""From what a user passes to a `Collection`: choose and fit the metric, check and pack the items, merge copies."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from medoidkit.collection.collection import Collection, checked_weights
from medoidkit.collection.given import columns_at, gather_matrix, gather_rectangle
from medoidkit.collection.shared_columns import align_with_candidates
from medoidkit.collection.text_items import read_new_items, read_text_items
from medoidkit.errors import InputError, InputTypeError, ItemError, KindError
from medoidkit.items.containers import as_items, count, is_dask, take
from medoidkit.items.dataset import Dataset
from medoidkit.items.index import get_ids, get_index
from medoidkit.items.merging import merge, value_keys
from medoidkit.plugin.defaults import Unnamed, choose_metric
from medoidkit.plugin.metric import Metric
from medoidkit.plugin.precomputed import Precomputed
from medoidkit.plugin.registry import as_metric, metrics_that_fit

_PART = 1 << 17  # new items that are packed at a time


def gather(given: Any, metric: Any, weights: Any = None, *, inspect: bool = True) -> Collection:
    """The items under their metric, which is chosen if none is named, and fitted unless it is.

    Without `inspect`, the caller checks the values of a given matrix.
    """
    return gather_with_candidates(given, None, metric, weights, inspect=inspect)[0]


def gather_with_candidates(
    given: Any, candidates: Any, metric: Any, weights: Any, *, inspect: bool = True
) -> tuple[Collection, Collection]:
    """The items, and those among which the medoids are chosen: the items again, unless `candidates` are given."""
    is_at_hand = isinstance(given, Dataset) or (hasattr(given, "shape") and not is_dask(given))
    given = given if is_at_hand else as_items(given)
    if dataset := _read_text_items(given, metric):
        given = dataset
    if candidates is not None and isinstance(given, Dataset) and not isinstance(candidates, str):
        candidates = read_new_items(candidates, given.options)
    given, column_notes = align_with_candidates(given, candidates, metric)
    chosen, notes = chosen_metric(given, metric)

    if isinstance(chosen, Precomputed):
        with _explained(given, chosen.name):
            if candidates is not None:
                return gather_rectangle(given, chosen, weights, candidates)
            rows = gather_matrix(given, chosen, weights)
        if inspect and not chosen.fitted:
            rows = rows.inspected()
        return rows, rows

    items = replace(_pack(given, chosen, weights), notes=[*column_notes, *notes])
    if dataset:
        items = replace(items, notes=[f"Read as in a file: {'; '.join(dataset.notes)}.", *items.notes])
    if candidates is None:
        return items, items
    return items, gather_candidates(candidates, items.metric)


def _read_text_items(given: Any, metric: Any) -> Dataset | None:
    """Parse text for the default metric, and printed vectors for any metric that takes vectors."""
    if metric is None or isinstance(metric, Unnamed):
        return read_text_items(given)
    is_text = isinstance(given, list | np.ndarray) or getattr(given, "ndim", None) == 1
    return read_text_items(given, vectors_only=True) if is_text and "vectors" in as_metric(metric).kinds else None


def gather_candidates(candidates: Any, metric: Metric) -> Collection:
    """Candidates that are not the items, under the items' fitted metric."""
    try:
        return _pack(candidates, metric, np.ones(count(as_items(candidates))))
    except InputError as error:
        raise InputError(f"Among the candidates: {error}") from None


def gather_new(given: Any, medoids: Any, metric: Metric) -> Iterator[tuple[Collection, Collection]]:
    """New items a part at a time, each part with the medoids of a fitted metric."""
    if isinstance(metric, Precomputed):
        with _explained(given, metric.name):
            rows = gather_matrix(given, metric, None)
        yield rows, columns_at(medoids, metric)
        return

    columns = _pack(medoids, metric, None)
    items = as_items(given)
    for start in range(0, count(items), _PART):
        span = range(start, min(start + _PART, count(items)))
        part = take(items, span) if len(span) < count(items) else items
        if isinstance(given, Dataset):
            part = replace(
                given, items=part, ids=given.ids[span.start : span.stop], weights=None, texts=None, cells=None
            )
        yield _pack(part, metric, None, start), columns


def chosen_metric(given: Any, metric: Any) -> tuple[Metric, list[str]]:
    """The metric that is named, or else the one that follows from the items; and what to tell the user of that."""
    if metric is not None and not isinstance(metric, Unnamed):
        return as_metric(metric), []

    items = as_items(given)
    with _explained(given, "that follows from these items"):
        _refuse_gaps(items)
        suggested = given.metric if isinstance(given, Dataset) else None
        request = metric or Unnamed()
        return choose_metric(items, request.options, suggested, request.radius)


def _pack(given: Any, metric: Metric, weights: Any, offset: int = 0) -> Collection:
    dataset = given if isinstance(given, Dataset) else None
    items = as_items(given)
    if dataset and len(dataset) != count(items):
        raise InputError(f"The dataset has {len(dataset):,} ids for {count(items):,} items. Give one each.")
    item_weights = checked_weights(dataset.weights if dataset and weights is None else weights, count(items))

    with _explained(given, metric.name, offset):
        metric = _fitted(metric, items, item_weights)
        packed = metric.prepare(items)

    keys = metric.keys(packed)
    positions, inverse = merge(value_keys(items) if keys is None else keys)
    return Collection(
        items=items,
        ids=get_ids(given),
        index=get_index(given),
        texts=dataset.texts if dataset else None,
        cells=dataset.cells if dataset else None,
        item_weights=item_weights,
        metric=metric,
        packed=take(packed, positions) if len(positions) < len(inverse) else packed,
        weights=np.bincount(inverse, item_weights),
        positions=positions,
        inverse=inverse,
        reading=dataset.options if dataset else {},
        keep=dataset.keep if dataset else (),
        tables=dataset.tables if dataset else {},
        offset=offset,
    )


def _fitted(metric: Metric, items: Any, weights: np.ndarray) -> Metric:
    if metric.fitted:
        return metric
    fitted = metric.fit(items, weights)
    if not isinstance(fitted, Metric):
        raise InputTypeError(f"The fit method of {metric.name} must return a metric: self.learned(...).")
    return fitted if fitted.fitted else fitted.learned()


@contextlib.contextmanager
def _explained(given: Any, metric_name: str, offset: int = 0) -> Iterator[None]:
    """Add what a metric cannot know to its complaints: the item's id, and the metrics that would fit."""
    ids: Sequence[str] | None = given.ids if isinstance(given, Dataset) else None
    try:
        yield
    except ItemError as error:
        raise ItemError(error.position + offset, error.problem, ids[error.position] if ids else None) from None
    except KindError as error:
        items = as_items(given)
        _refuse_gaps(items, offset)
        raise InputTypeError(f"The metric {metric_name} needs {error}. {metrics_that_fit(items)}") from None


def _refuse_gaps(items: Any, offset: int = 0) -> None:
    if not isinstance(items, list) or set(map(type, items)) <= {str, np.ndarray, list}:
        return
    for position, item in enumerate(items):
        is_nan = isinstance(item, float) and item != item
        if item is None or is_nan or type(item).__name__ == "NAType":
            raise ItemError(position + offset, f"is missing ({item!r}). Remove it or fill it in.")
