"""Gower's dissimilarity for tables of mixed columns (Gower, 1971)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from medoidkit.jit import absolute, minimum, rule, where
from medoidkit.jit.fold import fold, tiling
from medoidkit.plugin import InputError, Metric, Packed, as_table, require, type_of, unknown
from medoidkit.plugin.frames import RANGED
from medoidkit_plugins.tables import columns
from medoidkit_plugins.tables.text_columns import parse_text_columns

_COLUMN_SCALES = "range", "robust"

# A constant column has no range, so any other value must come out at 1 or more, and different ones must stay apart.
_STRETCH = 1e100
_FARTHEST = 1e300

Entry = dict[str, Any]
"""What is learned of a column, as plain data: name, type, weight, levels, low, range and, if balanced, factor."""


@rule
class GowerTerms(NamedTuple):
    """Columns are scaled to a range of 1, and different categories are 1 or more apart. NaN is a gap."""

    weights: np.ndarray
    penalty: np.ndarray
    """For each column, what a gap on the medoid's side weighs."""

    def step(self, total: Any, item: Any, medoid: Any, feature: int) -> Any:
        weight = self.weights[feature] if medoid == medoid else self.penalty[feature]
        return where(item == item, minimum(absolute(item - medoid), 1.0) * weight + total, total)


@rule
class GowerWeights(NamedTuple):
    """The weight of the columns that count for a pair."""

    weights: np.ndarray
    penalty: np.ndarray
    ignored: np.ndarray
    """For each column, the value that does not count if both sides have it; else NaN."""

    def step(self, total: Any, item: Any, medoid: Any, feature: int) -> Any:
        weight = self.weights[feature] if medoid == medoid else self.penalty[feature]
        ignored = medoid if medoid == self.ignored[feature] else np.nan
        return where((item == item) & (item != ignored), total + weight, total)


@dataclass(frozen=True, eq=False)
class Encoded(Packed):
    values: np.ndarray
    present: np.ndarray
    """The weight of each row's fields that are not gaps."""


@dataclass(frozen=True, kw_only=True)
class Gower(Metric):
    """The weighted mean over the columns of a difference from 0 to 1. Ranges are frozen at fit.

    types: by column, "numeric", "date", "ordinal", "categorical", "boolean" or "binary_asymmetric" (where two
        falses do not count); inferred for the others.
    levels: by column, the values of an ordinal column from lowest to highest.
    weights: by column name, or a list in their order; 1 by default.
    missing: "penalize" averages over the fields that the item has, and counts 1 where the medoid lacks one.
        "skip" averages over the fields that both have, as R's daisy does.
    scale: "robust" takes each range without its outliers. A dict sets that by column. "balanced" multiplies
        each column's differences so that all columns have the same mean difference between two rows.
    parse_text: read columns of text as those of a file are read: numbers, dates, durations, missing markers, and
        categories in any letter case.
    """

    kinds = ("tables", "vectors")
    thread_safe = True

    types: Mapping[str, str] | None = None
    levels: Mapping[str, Sequence[Any]] | None = None
    weights: Mapping[str, float] | Sequence[float] | None = None
    missing: Literal["penalize", "skip"] = "penalize"
    scale: Literal["range", "robust", "balanced"] | Mapping[str, str] = "range"
    parse_text: bool = False

    @property
    def upper_bound(self) -> float:
        return np.inf if self.scale == "balanced" else 1.0

    def fit(self, items: Any, weights: np.ndarray) -> Metric:
        table, layout = self._parse(items)
        names = list(table.columns)
        types = columns.by_column("types", self.types, names)
        levels = columns.by_column("levels", self.levels, names)
        column_weights = columns.by_column("weights", self.weights, names)
        scales = self._scales(names)

        entries = []
        for name, column in table.items():
            kind = type_of(column, types.get(name), name in levels)
            weight = _checked_weight(name, column_weights.get(name, 1))
            if not weight:
                continue

            entry = {"name": name, "type": kind, "weight": weight, "levels": None, "low": 0.0, "range": 1.0}
            if kind == "ordinal":
                entry["levels"] = columns.levels_of(column, levels.get(name))
            if kind in RANGED:
                entry |= _range(column, entry, weights, scales[name])
            entries.append(entry)

        require(entries, "Every column has weight 0. At least one must count.")
        if self.scale == "balanced":
            entries = _balanced(entries, table, weights)
        return self.learned(columns=entries, layout=layout) if layout else self.learned(columns=entries)

    def _parse(self, items: Any) -> tuple[Any, dict[str, Any] | None]:
        """Return the items as a pandas frame and, under `parse_text`, the layout by which its text was parsed."""
        table = as_table(items)
        return parse_text_columns(table, self.state.get("layout"))[:2] if self.parse_text else (table, None)

    def extremes(self, items: Any, weights: np.ndarray) -> np.ndarray:
        """The rows that show each column's type, range and levels."""
        table, _ = self._parse(items)
        types = {str(name): kind for name, kind in (self.types or {}).items()}
        with_levels = set(map(str, self.levels or ()))
        column_weights = self.weights if isinstance(self.weights, Mapping) else {}
        ignored = {str(name) for name, weight in column_weights.items() if np.array_equal(weight, 0)}

        rows = [np.zeros(0, np.intp)]
        for name, column in table.items():
            if name not in ignored:
                kind = type_of(column, types.get(name), name in with_levels)
                rows.append(columns.extreme_rows(column, kind, weights > 0))
        return np.unique(np.concatenate(rows))

    def _scales(self, names: list[str]) -> dict[str, str]:
        if isinstance(self.scale, str):
            return dict.fromkeys(names, self.scale)

        scales = dict.fromkeys(names, "range") | columns.by_column("scale", self.scale, names)
        for scale in scales.values():
            require(scale != "balanced", "Balancing concerns all columns at once. Set scale='balanced', not by column.")
            require(scale in _COLUMN_SCALES, unknown("scale", scale, _COLUMN_SCALES))
        return scales

    def prepare(self, items: Any) -> Encoded:
        table, _ = self._parse(items)
        entries = self.state["columns"]
        names = [str(entry["name"]) for entry in entries]  # a saved model may name a column by a tuple
        are_dicts = isinstance(items, list) and isinstance(items[0], Mapping)
        if are_dicts and set(names) & set(table.columns):  # a dict may simply lack a field
            table = table.reindex(columns=names)

        values = np.empty((len(entries), len(table)))
        present = np.zeros(len(table))
        for entry, name, encoded in zip(entries, names, values):
            require(name in table, f"These rows lack the column {name!r}, which gower was fitted with.")
            encoded[:] = _encoded(table[name], entry)
            present += entry["weight"] * ~np.isnan(encoded)

        values[np.isnan(values)] = np.nan  # one pattern of bits for all gaps, so that equal rows merge
        return Encoded(np.ascontiguousarray(values.T), present)

    def keys(self, packed: Encoded) -> np.ndarray:
        return packed.values

    def eligible(self, packed: Encoded) -> np.ndarray:
        return packed.present > 0

    def is_symmetric(self, packed: Encoded) -> bool:
        return self.missing == "skip" or not np.isnan(packed.values).any()

    def tiling(self, packed: Encoded) -> tuple[int, int]:
        return tiling(packed.values.shape[1])

    def cross(self, items: Encoded, medoids: Encoded) -> np.ndarray:
        entries = self.state["columns"]
        weights = np.array([entry["weight"] for entry in entries])
        scaled = weights * [entry.get("factor", 1.0) for entry in entries]
        block = fold(GowerTerms(scaled, self._penalty(scaled)), items.values, medoids.values)

        counted = self._counted(items, medoids, weights)
        block /= counted if counted.all() else np.where(counted > 0, counted, 1)

        is_empty = items.present == 0
        if is_empty.any():
            block[is_empty] = medoids.present > 0
        return block

    def _penalty(self, weights: np.ndarray) -> np.ndarray:
        return weights if self.missing == "penalize" else np.zeros(len(weights))

    def _counted(self, items: Encoded, medoids: Encoded, weights: np.ndarray) -> np.ndarray:
        """The weight of the columns that count: for each pair, or for each item where the medoid does not matter."""

        def for_pairs(ignored: np.ndarray) -> np.ndarray:
            return fold(GowerWeights(weights, self._penalty(weights), ignored), items.values, medoids.values)

        counted = items.present[:, None]
        if self.missing == "skip":
            if np.isnan(medoids.values).any():
                counted = for_pairs(np.full(len(weights), np.nan))
            if not counted.all():
                both_empty = (items.present == 0)[:, None] & (medoids.present == 0)
                if ((counted == 0) & ~both_empty).any():
                    raise ValueError("the rows have no field in common. Fill one in, or use missing='penalize'.")

        is_asymmetric = np.array([entry["type"] == "binary_asymmetric" for entry in self.state["columns"]])
        if is_asymmetric.any():
            return for_pairs(np.where(is_asymmetric, 0, np.nan))
        return counted


def _checked_weight(name: str, weight: Any) -> float:
    is_sound = isinstance(weight, int | float | np.number) and 0 <= weight < np.inf
    require(is_sound, f"The weight of column {name!r} must be 0 or more, not {weight!r}.")
    return float(weight)


def _range(column: Any, entry: Entry, weights: np.ndarray, scale: str) -> dict[str, float]:
    values = columns.as_numbers(column, entry["type"], entry["levels"])
    if entry["levels"] is not None:
        is_unseen = values > len(entry["levels"])
        if is_unseen.any():
            cell = column.iloc[is_unseen.argmax()]
            raise InputError(f"The column {column.name!r} holds {cell!r}, which is not among its levels.")

    counted = ~np.isnan(values) & (weights > 0)
    if not counted.any():
        return {"range": 0.0}
    values = values[counted]
    weights = weights[counted]

    if scale != "robust" or entry["type"] == "ordinal":
        return {"low": float(values.min()), "range": float(np.ptp(values))}
    median = np.quantile(values, 0.5, weights=weights, method="inverted_cdf")
    return {"low": float(median), "range": columns.robust_range(values, weights)}


def _encoded(column: Any, entry: Entry) -> np.ndarray:
    """Numbers whose differences, up to 1, are Gower's."""
    numbers = columns.as_numbers(column, entry["type"], entry["levels"]) - entry["low"]
    if entry["range"]:
        return numbers / entry["range"]
    return np.sign(numbers) * (1 + abs(numbers) * _STRETCH).clip(0, _FARTHEST)


def _balanced(entries: list[Entry], table: Any, weights: np.ndarray) -> list[Entry]:
    """With factors that give all columns the same mean difference, and keep complete rows at most 1 apart."""
    differences = np.array([_mean_difference(_encoded(table[entry["name"]], entry), weights) for entry in entries])
    factors = 1 / np.where(differences > 0, differences, 1)  # a constant column has nothing to balance
    factors /= np.average(factors, weights=[entry["weight"] for entry in entries])
    return [entry | {"factor": factor} for entry, factor in zip(entries, factors.tolist())]


def _mean_difference(encoded: np.ndarray, weights: np.ndarray) -> float:
    """Between two rows that have the field, each drawn by its weight."""
    counted = ~np.isnan(encoded) & (weights > 0)
    values, codes = np.unique(encoded[counted], return_inverse=True)
    if len(values) < 2:
        return 0.0

    shares = np.bincount(codes, weights[counted]) / weights[counted].sum()
    steps = np.diff(values)
    if (steps >= 1).all():  # categories, which all differ by 1
        return float(shares @ (1 - shares))

    # A step between neighbouring values counts for every pair that has one row on each side of it.
    below = np.cumsum(shares)[:-1]
    return float(2 * steps @ (below * (1 - below)))
