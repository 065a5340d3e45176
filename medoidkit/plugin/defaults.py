"""Chooses the metric, options and all, when the user names none. Python and the command both come through here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from medoidkit.errors import InputError, InputTypeError
from medoidkit.items.containers import count, is_frame, one_by_one, take
from medoidkit.options import option_names
from medoidkit.plugin.kind import Default, Kind
from medoidkit.plugin.metric import Metric
from medoidkit.plugin.radius import is_fraction
from medoidkit.plugin.registry import ask, get_metric, kinds_of, registry


@dataclass(frozen=True)
class Unnamed:
    """A request for the default metric, with the user's metric options and the call's `max_distance`."""

    options: Mapping[str, Any] = field(default_factory=dict)
    radius: float | None = None


def attach_radius(metric: Any, radius: float | None) -> Any:
    """Return the `metric` argument of a call. If it names no metric, the result carries `radius`."""
    metric = Unnamed() if metric is None else metric
    return replace(metric, radius=radius) if isinstance(metric, Unnamed) else metric


def choose_metric(
    items: Any, given: Mapping[str, Any], suggested: str | None, radius: float | None = None
) -> tuple[Metric, list[str]]:
    """Return the default metric that takes the `given` options and suits `radius`, and notes on the choice.

    `suggested` is the metric that a file's format proposes.
    """
    if suggested is None:
        _refuse_a_matrix(items)

    best = None
    for default in _iterate_defaults(items, given, suggested, radius):
        best = best or default
        if given.keys() <= option_names(registry().find(default.metric).metric):
            best = default
            break

    if best is None:
        first = type(one_by_one(take(items, range(1)))[0]).__name__
        raise InputTypeError(
            f"No default metric fits these items (the first is of type {first}). "
            "Make them all of one kind, or pass metric=, a name or a function of two items."
        )

    options = {**given, **best.options}
    metric = get_metric(best.metric, **options)
    if not is_fraction(radius) or not metric.is_normalizable or "normalized" in options:
        return metric, list(best.notes)
    note = (
        f"max_distance={radius:g} is below 1, so distances are fractions of the length (normalized=true). "
        "To merge only duplicates, pass max_distance=0."
    )
    return get_metric(best.metric, **options, normalized=True), [*best.notes, note]


def _iterate_defaults(
    items: Any, given: Mapping[str, Any], suggested: str | None, radius: float | None
) -> Iterator[Default]:
    """Yield the default of each kind that recognizes the items, in order of preference."""

    def get_default(kind: Kind) -> Default:
        if radius is None:
            return ask(kind.default, items, given, otherwise=Default(kind.metric))
        return ask(kind.choose_default_for_radius, items, given, radius, otherwise=Default(kind.metric))

    if suggested is not None:
        owner = next((kind for kind in kinds_of(items) if kind.metric == suggested), None)
        yield Default(suggested) if owner is None else get_default(owner)
    yield from map(get_default, kinds_of(items))


def _refuse_a_matrix(items: Any) -> None:
    if _looks_like_distances(items):
        raise InputError(
            "These items are square with a zero diagonal, like a distance matrix. If they are one, pass "
            "metric='precomputed' (--metric precomputed); if the rows are records, name their metric, such as "
            "'euclidean' or 'gower'."
        )


def _looks_like_distances(items: Any) -> bool:
    matrix = _as_square(items)
    if matrix is None or len(matrix) < 3:
        return False
    # A computed matrix has rounding on its diagonal: up to about 1e-3 of its values where it holds float32 roots.
    rounding = 1e-3 * abs(matrix[0]).max()
    return bool(abs(matrix.diagonal()).max() <= rounding and matrix.min() >= -rounding and matrix.any())


def _as_square(items: Any) -> np.ndarray | None:
    """The items as a square array of numbers, if they are one. A frame may have a column of names beside it."""
    size = count(items)
    if is_frame(items) and items.shape[1] in (size, size + 1):
        rows = items.to_numpy()
        has_names = items.shape[1] > size and isinstance(rows[0, 0], str)
        items = rows[:, 1:] if has_names else rows

    if isinstance(items, list):
        if not all(isinstance(row, list | tuple | np.ndarray) and len(row) == size for row in items):
            return None
    elif not isinstance(items, np.ndarray) or items.shape != (size, size):
        return None

    try:
        matrix = np.asarray(items)
        if matrix.dtype == object:
            matrix = np.asarray(matrix.tolist())
    except ValueError:  # its cells are lists of several lengths
        return None
    return matrix if matrix.ndim == 2 and matrix.dtype.kind in "iuf" else None
