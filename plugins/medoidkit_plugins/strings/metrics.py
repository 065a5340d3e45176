"""The distances between strings or token lists."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from medoidkit.jit import Tolerance, fold
from medoidkit.jit import edits as blocks
from medoidkit.jit.length_groups import by_length
from medoidkit.jit.short_edits import IndelEdits, LevenshteinEdits, OsaEdits
from medoidkit.plugin import (
    Index,
    KindError,
    Metric,
    NearPairs,
    entries_within,
    is_frame,
    require,
)
from medoidkit_plugins.strings import fragments, rows
from medoidkit_plugins.strings.base import BitParallelCount, EditCount, StringMetric, Strings, suit_lanes, worth_lanes
from medoidkit_plugins.strings.index import levenshtein_index
from medoidkit_plugins.strings.jaro import jaro_winkler


@dataclass(frozen=True, kw_only=True)
class Levenshtein(BitParallelCount):
    """Insertions, deletions and substitutions that turn the item into the medoid, at the costs in `weights`.

    ends: "free" aligns the shorter string anywhere within the longer, at no cost for the overhangs.
    """

    scorer = "Levenshtein"
    edits = LevenshteinEdits()

    weights: Sequence[float] = (1, 1, 1)
    ends: Literal["global", "free"] = "global"

    def __post_init__(self) -> None:
        super().__post_init__()
        numbers = all(isinstance(each, int | float | np.number) and 0 <= each < 1e6 for each in self.weights)
        require(
            len(self.weights) == 3 and numbers,
            f"weights must be three costs (insert, delete, substitute) from 0 to a million, not {self.weights!r}.",
        )
        # rapidfuzz truncates fractional costs, so they are brought to a common denominator.
        costs = [Fraction(float(each)).limit_denominator(10**9) for each in self.weights]
        unit = min(math.lcm(*(each.denominator for each in costs)), 10**12 // (1 + int(max(costs))))
        whole = tuple(round(each * unit) for each in costs)
        vars(self).update(weights=tuple(self.weights), symmetric=whole[0] == whole[1], _costs=whole, _unit=unit)
        vars(self).update(_has_kernel=self._plain, is_normalizable=unit == 1)

        if self.ends == "free":
            require(self._plain, "With free ends every edit costs 1. Drop weights, or use optimal_matching or protein.")
            vars(self)["triangle"] = False

    @property
    def _plain(self) -> bool:
        return self.weights == (1, 1, 1)

    def eligible(self, packed: Strings) -> np.ndarray | None:
        """With free ends, a short string lies within almost any other."""
        if self.ends == "free":
            return packed.lengths >= max(1, np.median(packed.lengths) / 2)
        return super().eligible(packed)

    def ceiling(self, packed: Strings) -> int | None:
        return super().ceiling(packed) if vars(self)["_unit"] == 1 else None

    def _most_edits(self, longest: int) -> int:
        return longest * max(vars(self)["_costs"])

    def tiling(self, packed: Strings) -> tuple[int, int]:
        if worth_lanes(packed):
            return blocks.tiling(packed.lengths, free=self.ends == "free")
        return super().tiling(packed) if self._plain else (64, 4096)

    def cross(self, items: Strings, medoids: Strings) -> np.ndarray:
        if self.ends == "free":
            return self._with_free_ends(items, medoids, None)
        if self._plain:
            return super().cross(items, medoids)

        block = self._counts(items, medoids, weights=vars(self)["_costs"])
        unit = vars(self)["_unit"]
        return block if unit == 1 or self.normalized else block / unit

    def near(self, items: Strings, medoids: Strings, radius: float) -> NearPairs | None:
        cutoff = blocks.edits_allowed(radius, self.normalized, items.lengths, medoids.lengths)
        if self.ends == "free":
            return entries_within(self._with_free_ends(items, medoids, cutoff), radius)
        if not suit_lanes(items, medoids):
            return None
        block = self._in_lanes(items, medoids, functools.partial(self._long_edits, cutoff=cutoff))
        return entries_within(block, radius)

    def index(self, medoids: Strings, radius: float) -> Index | None:
        if not self._plain:
            return None
        return levenshtein_index(medoids, Tolerance(radius, self.normalized, free=self.ends == "free"))

    def _with_free_ends(self, items: Strings, medoids: Strings, cutoff: int | None) -> np.ndarray:
        block = fragments.edits_within(items.sequences or items.texts, medoids.sequences or medoids.texts, cutoff)
        return blocks.per_symbol(block, items.lengths, medoids.lengths, free=True) if self.normalized else block

    def _long_edits(self, a: Strings, b: Strings, cutoff: int | None = None) -> np.ndarray:
        assert a.sequences and b.sequences
        if suit_lanes(a, b) and (blocks.fit_lanes(a.sequences) or blocks.fit_lanes(b.sequences)):
            return blocks.long_distances(a.sequences, b.sequences, cutoff=cutoff)
        return super()._long_edits(a, b)


@dataclass(frozen=True, kw_only=True)
class Osa(BitParallelCount):
    """Levenshtein plus swaps of neighbours, each symbol being edited once at most (optimal string alignment)."""

    scorer = "OSA"
    edits = OsaEdits()


@dataclass(frozen=True, kw_only=True)
class Damerau(EditCount):
    """Levenshtein plus swaps of neighbours, without restriction."""

    scorer = "DamerauLevenshtein"


@dataclass(frozen=True, kw_only=True)
class Indel(BitParallelCount):
    """Insertions and deletions only."""

    scorer = "Indel"
    edits = IndelEdits()
    most_of_pair = np.add


@dataclass(frozen=True, kw_only=True)
class Hamming(EditCount):
    """Positions that differ, counting those that only one string has. On rows of numbers, their share, as in SciPy.

    normalized: true gives the share and false the count, whatever the items are.
    """

    kinds = (*StringMetric.kinds, "vectors")
    scorer = "Hamming"

    normalized: bool | None = None  # type: ignore[assignment]

    def fit(self, items: Any, weights: np.ndarray) -> Metric:
        numbers = rows.numeric_rows(items)
        if numbers is None:
            return self.learned(gaps="kept")
        names = list(map(str, items.columns)) if is_frame(items) else None
        share = self.normalized is None or bool(self.normalized)
        return self.learned(features=numbers.shape[1], names=names, share=share)

    def prepare(self, items: Any) -> Any:
        if "features" not in self.state:
            return super().prepare(items)

        numbers = rows.numeric_rows(self._in_fitted_order(items))
        features = self.state["features"]
        if numbers is None or numbers.shape[1] != features:
            raise KindError(f"dense rows of {features} numbers, like those that it was fitted with")
        return numbers

    def _in_fitted_order(self, items: Any) -> Any:
        names = self.state["names"]
        given = list(map(str, items.columns)) if is_frame(items) else names
        if names is None or given == names:
            return items
        absent = [name for name in names if name not in given]
        require(not absent, f"The new rows lack the column {absent[:1]}, which hamming was fitted with.")
        return items[[items.columns[given.index(name)] for name in names]]

    def keys(self, packed: Any) -> Any:
        return packed if "features" in self.state else super().keys(packed)

    def eligible(self, packed: Any) -> np.ndarray | None:
        return None if "features" in self.state else super().eligible(packed)

    def tiling(self, packed: Any) -> tuple[int, int]:
        return fold.tiling(self.state["features"]) if "features" in self.state else super().tiling(packed)

    @property
    def upper_bound(self) -> float:
        return 1.0 if self.state.get("share") else super().upper_bound

    def ceiling(self, packed: Any) -> int | None:
        if self.state.get("share"):
            return None
        return self.state.get("features") or super().ceiling(packed)

    def cross(self, items: Any, medoids: Any) -> np.ndarray:
        if "features" in self.state:
            block = rows.mismatches(items, medoids)
            if self.state["share"]:
                block /= self.state["features"]
            return block
        if self.state.get("share"):  # a model file may hold the share without the number of features
            return self._cdist(items, medoids, "normalized_distance", float)
        return self._counts(items, medoids)

    def index(self, medoids: Any, radius: float) -> Index | None:
        if "features" in self.state or self.state.get("share"):
            return None
        return self._refined_index(medoids, radius)


@dataclass(frozen=True, kw_only=True)
class JaroWinkler(StringMetric):
    """One minus the Jaro-Winkler similarity, which favours a shared beginning. For short names."""

    scorer = "JaroWinkler"
    upper_bound = 1.0
    _has_kernel = True

    prefix_weight: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require(0 <= self.prefix_weight <= 0.25, f"prefix_weight must be from 0 to 0.25, not {self.prefix_weight}.")

    def cross(self, items: Strings, medoids: Strings) -> np.ndarray:
        if items.sequences is None or medoids.sequences is None:
            return self._any_block(items, medoids)

        # However few the strings: rapidfuzz 3 rounds otherwise, and no value may depend on its block.
        return by_length(items, medoids, self._short_block, self._any_block)

    def _short_block(self, a: Strings, b: Strings) -> np.ndarray:
        assert a.sequences and b.sequences
        return jaro_winkler(a.sequences, b.sequences, self.prefix_weight)

    def _any_block(self, a: Strings, b: Strings) -> np.ndarray:
        return self._cdist(a, b, "distance", float, prefix_weight=self.prefix_weight)


@dataclass(frozen=True, kw_only=True)
class TokenSort(StringMetric):
    """The normalised indel distance once the words are sorted, so that their order does not count."""

    kinds = ("strings", "documents")
    scorer = "Indel"
    upper_bound = 1.0

    def prepare(self, items: Any) -> Strings:
        texts = self._texts(items)
        if not isinstance(texts[0], str):
            raise KindError("strings")
        return self._pack([" ".join(sorted(text.split())) for text in texts])

    def keys(self, packed: Strings) -> None:
        return None
