"""Warnings about segments that were found under gower."""

import re
from typing import Any

import numpy as np

from medoidkit.files.table import cells
from medoidkit.plugin import Result, take
from medoidkit_plugins.tables import columns
from medoidkit_plugins.tables.profile import compared_traits
from medoidkit_plugins.tables.text_columns import parse_fitted_frame

_ROWS = 50_000  # looked at, at most
_TEXT_SAMPLE_SIZE = 200  # distinct values
_ZERO_PADDED = re.compile(r"0\d")
_MOST_NOTES = 3
_SAME = 0.98  # of the rows, on which clusters that repeat a column agree with it

# Numbers are drowned out if the clusters explain less than a tenth of them, and twice as much of the categories.
# In fewer rows than _ENOUGH_ROWS, such shares are mostly chance. These are judgements, not fitted values.
_LITTLE = 0.1
_TIMES_AS_MUCH = 2
_ENOUGH_ROWS = 200


def notes_on(result: Result) -> list[str]:
    entries = result.metric.state.get("columns", ())
    if not entries:
        return []

    rows = np.flatnonzero((result.labels >= 0) & (result.weights > 0))
    if len(rows) > _ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, _ROWS, replace=False))
    table = parse_fitted_frame(take(result.items, rows), result.metric)
    labels = result.labels[rows]
    is_balanced = getattr(result.metric, "scale", None) == "balanced"
    typed_names = set(map(str, getattr(result.metric, "types", None) or ()))

    notes = []
    for entry in entries:
        if (
            entry["type"] == "categorical"
            and entry["name"] not in typed_names
            and _is_numeric_text(table[entry["name"]])
        ):
            notes.append(
                f"The column {entry['name']!r} holds numbers as text, which are compared as categories. "
                "To compare them as numbers, set parse_text=true."
            )
        values = columns.as_numbers(table[entry["name"]], entry["type"], entry["levels"])
        known = ~np.isnan(values)
        if len(table.columns) > 1 and _repeats(values[known], labels[known], result.k):
            notes.append(
                f"The clusters merely repeat the column {entry['name']!r}. To see what else sets rows apart, "
                "leave it out or lower its weight."
            )
        if entry["type"] in ("numeric", "date") and _stays_flattened(values[known], entry["range"]):
            notes.append(
                f"An outlier flattens the column {entry['name']!r}: nearly all its values lie in a fifth of its "
                "range or less. Check the value, or set scale=robust."
            )

    if not is_balanced and not notes:
        notes += _about_drowned_numbers(result)
    return notes[:_MOST_NOTES]


def _is_numeric_text(column: Any) -> bool:
    """Whether a column of strings holds more than two distinct numbers, and otherwise only missing markers."""
    if column.dtype.name == "category":
        return False
    texts = [cell.strip() for cell in column.unique()[:_TEXT_SAMPLE_SIZE] if isinstance(cell, str)]
    present = [text for text in texts if not cells.is_missing(text)]
    return len(present) > 2 and all(cells.is_number(text) and not _ZERO_PADDED.match(text) for text in present)


def _repeats(values: np.ndarray, labels: np.ndarray, k: int) -> bool:
    """Whether each cluster has a value of its own."""
    if not 1 < k <= min(100, len(values) // 3):
        return False
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) != k:
        return False

    crossed = np.bincount(codes * k + labels, minlength=k * k).reshape(k, k)
    agreeing = min(crossed.max(axis=0).sum(), crossed.max(axis=1).sum())
    return bool(agreeing >= _SAME * len(values))


def _stays_flattened(values: np.ndarray, fitted_range: float) -> bool:
    return columns.is_flattened(values) and fitted_range > np.ptp(values) / 2


def _about_drowned_numbers(result: Result) -> list[str]:
    if result.k < 2 or len(result.labels) < _ENOUGH_ROWS:
        return []

    varying = {trait.column: trait for trait in compared_traits(result) if not np.isnan(trait.explained)}
    numbers = [trait.explained for trait in varying.values() if trait.category is None]
    categories = [trait.explained for trait in varying.values() if trait.category is not None]
    if not numbers or not categories:
        return []

    of_numbers = np.mean(numbers)
    of_categories = np.mean(categories)
    if of_numbers >= _LITTLE or of_categories < max(_LITTLE, _TIMES_AS_MUCH * of_numbers):
        return []
    return [
        f"The clusters explain {of_categories:.0%} of the categorical columns, but only {of_numbers:.0%} of the "
        "numeric ones. To let every column count alike, set scale=balanced."
    ]
