"""What the string metrics share: packing the items, and sending each block to our kernels or to rapidfuzz."""

import functools
import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from medoidkit.jit import Tolerance
from medoidkit.jit import edits as blocks
from medoidkit.jit.length_groups import Part, by_length
from medoidkit.jit.sequences import Sequences
from medoidkit.jit.short_edits import short_distances
from medoidkit.jit.short_lanes import Scorer
from medoidkit.plugin import (
    Aligned,
    Index,
    KindError,
    Metric,
    Packed,
    fingerprint,
    is_frame,
    one_by_one,
    without_gaps,
)
from medoidkit_plugins.strings.index import RefinedIndex, levenshtein_index

_FEW_EDITS = 64  # one machine word, the narrowest band that rapidfuzz tries
_VERY_LONG = 5000  # symbols of a string that is worth a call to rapidfuzz of its own
_FEW_SYMBOLS = 1000  # in a collection, up to which rapidfuzz is done before a kernel is loaded
_FEWEST_IN_LANES = 16  # strings on the larger side of a block, below which rapidfuzz takes it

# Medoids in a block of short strings. rapidfuzz writes down the columns, so rows of a power of two bytes would all
# compete for the same few lines of the CPU's cache.
_STRIP = 328


@dataclass(frozen=True, eq=False)
class Strings(Packed):
    texts: np.ndarray
    """Objects: strings, or tuples of token codes."""
    lengths: np.ndarray
    sequences: Sequences | None = None
    """The same strings for our kernels, if they serve the metric."""


def worth_lanes(*sides: Strings) -> bool:
    """Whether our kernels can take these strings, and one of their collections repays loading them."""
    sizes = [len(side.sequences.library.codes.data) for side in sides if side.sequences is not None]
    return len(sizes) == len(sides) and max(sizes) > _FEW_SYMBOLS


def suit_lanes(items: Strings, medoids: Strings) -> bool:
    """Whether this block is large enough for our kernels, too."""
    return worth_lanes(items, medoids) and max(len(items), len(medoids)) >= _FEWEST_IN_LANES


def _any_aligned(items: Any) -> bool:
    return isinstance(items, list) and Aligned in set(map(type, items))


def normal_form(items: Any, ignore_case: bool) -> list[Any]:
    """Strings in NFC, and token lists as tuples of codes (rapidfuzz would compare tokens by their `hash`)."""

    def normal(text: str) -> str:
        return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold() if ignore_case else text)

    listed = [] if is_frame(items) else one_by_one(items)
    types = set(map(type, listed))
    if types and all(issubclass(each, str) for each in types):
        return listed if not ignore_case and all(map(str.isascii, listed)) else list(map(normal, listed))
    if not types or not all(issubclass(each, list | tuple | bytes | np.ndarray) for each in types):
        raise KindError("strings, or lists of tokens")
    code = functools.cache(lambda token: fingerprint(normal(token) if isinstance(token, str) else token))
    try:
        return [tuple(map(code, item)) for item in listed]
    except TypeError:
        raise KindError("strings, or lists of hashable tokens") from None


@dataclass(frozen=True, kw_only=True)
class StringMetric(Metric):
    """Checks, normalises and packs the items, and calls the rapidfuzz module that `scorer` names."""

    kinds: ClassVar[tuple[str, ...]] = ("strings", "tokens", "dna", "documents")
    symmetric = True
    thread_safe = True
    scorer: ClassVar[str]
    _has_kernel: ClassVar[bool] = False
    """Whether a kernel of ours takes the pairs that have a short string."""

    ignore_case: bool = False

    def fit(self, items: Any, weights: np.ndarray) -> Metric:
        return self.learned(gaps="dropped") if _any_aligned(items) else self

    def prepare(self, items: Any) -> Strings:
        return self._pack(self._texts(items))

    def _texts(self, items: Any) -> list[Any]:
        gaps = self.state.get("gaps")
        if gaps == "dropped" or (gaps != "kept" and _any_aligned(items)):
            items = [without_gaps(item) if isinstance(item, str) else item for item in one_by_one(items)]
        return normal_form(items, self.ignore_case)

    def eligible(self, packed: Strings) -> np.ndarray | None:
        """An empty string stands for nothing, though it is near all short ones."""
        return packed.lengths > 0

    def _pack(self, texts: list[Any]) -> Strings:
        objects = np.fromiter(texts, object, len(texts))
        if not self._has_kernel or not isinstance(texts[0], str):
            return Strings(objects, np.fromiter(map(len, texts), np.intp, len(texts)))
        packed = Sequences.of_text(texts)
        return Strings(objects, packed.library.codes.lengths, packed)

    def keys(self, packed: Strings) -> Iterable[Any] | None:
        return packed.texts.tolist()

    def tiling(self, packed: Strings) -> tuple[int, int]:
        if worth_lanes(packed) and blocks.are_mostly_short(packed.lengths):
            return blocks.tiling(packed.lengths)

        typical = float(packed.lengths.mean()) + 1
        if typical <= 32 and self.scorer != "DamerauLevenshtein":
            return _STRIP, 1 << 18
        pairs = max(1, int(3e7 / typical**2))
        return min(64, math.isqrt(pairs)), pairs

    def cross(self, items: Strings, medoids: Strings) -> np.ndarray:
        return self._cdist(items, medoids, "normalized_distance", float)

    def _cdist(self, a: Strings, b: Strings, measure: str, dtype: Any, **options: Any) -> np.ndarray:
        from rapidfuzz import distance, process

        scorer = getattr(getattr(distance, self.scorer), measure)
        cdist = functools.partial(process.cdist, scorer=scorer, dtype=np.dtype(dtype).type, scorer_kwargs=options)
        is_long = a.lengths >= _VERY_LONG
        if not is_long.any():
            return cdist(a.texts.tolist(), b.texts.tolist())

        block = np.zeros((len(a), len(b)), dtype)
        block[~is_long] = cdist(a.texts[~is_long].tolist(), b.texts.tolist())
        for row in np.flatnonzero(is_long):
            # Told to expect few edits, rapidfuzz tries narrow bands first. It would fill a whole table for a copy.
            hint = _FEW_EDITS if block.dtype.kind == "u" else _FEW_EDITS / a.lengths[row]
            differs = b.texts != a.texts[row : row + 1]
            block[row, differs] = cdist([a.texts[row]], b.texts[differs].tolist(), score_hint=hint)[0]
        return block


@dataclass(frozen=True, kw_only=True)
class EditCount(StringMetric):
    """A number of edits, or their share of the most that two lengths allow."""

    is_normalizable = True

    normalized: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["triangle"] = self.scorer != "OSA" and not self.normalized

    @property
    def upper_bound(self) -> float:
        return 1.0 if self.normalized else math.inf

    def ceiling(self, packed: Strings) -> int | None:
        return None if self.normalized else self._most_edits(int(packed.lengths.max()))

    def _most_edits(self, longest: int) -> int:
        return longest

    def cross(self, items: Strings, medoids: Strings) -> np.ndarray:
        return self._counts(items, medoids)

    def index(self, medoids: Strings, radius: float) -> Index | None:
        return self._refined_index(medoids, radius)

    def _refined_index(self, medoids: Strings, radius: float) -> Index | None:
        from rapidfuzz import distance

        # A swap is two of Levenshtein's edits, and normalized indels are a share of both lengths.
        is_halved = self.scorer in ("OSA", "DamerauLevenshtein") or (self.scorer == "Indel" and self.normalized)
        reach = radius if self.normalized else math.floor(radius)
        wider = levenshtein_index(medoids, Tolerance(2 * reach if is_halved else reach, self.normalized))
        scorer = getattr(getattr(distance, self.scorer), "normalized_distance" if self.normalized else "distance")
        return wider and RefinedIndex(wider, medoids.texts, scorer, radius)

    def _counts(self, items: Strings, medoids: Strings, **options: Any) -> np.ndarray:
        if self.normalized:
            return self._cdist(items, medoids, "normalized_distance", float, **options)
        most = self._most_edits(int(max(items.lengths.max(), medoids.lengths.max())))
        return self._cdist(items, medoids, "distance", np.min_scalar_type(most), **options)


@dataclass(frozen=True, kw_only=True)
class BitParallelCount(EditCount):
    """A count that our kernel gives for the pairs that have a short string."""

    _has_kernel = True
    edits: ClassVar[Scorer]
    most_of_pair: ClassVar[np.ufunc] = np.maximum
    """From two lengths, the most edits that they allow."""

    def _most_edits(self, longest: int) -> int:
        return int(self.most_of_pair(longest, longest))

    def cross(self, items: Strings, medoids: Strings) -> np.ndarray:
        if suit_lanes(items, medoids):
            return self._in_lanes(items, medoids, self._long_edits)
        return self._counts(items, medoids)

    def _in_lanes(self, items: Strings, medoids: Strings, long_edits: Part[Strings]) -> np.ndarray:
        block = by_length(items, medoids, self._short_edits, long_edits)
        if self.normalized:
            return blocks.share_of(block, self.most_of_pair, items.lengths, medoids.lengths)
        return block

    def _short_edits(self, a: Strings, b: Strings) -> np.ndarray:
        assert a.sequences and b.sequences
        return short_distances(a.sequences, b.sequences, self.edits)

    def _long_edits(self, a: Strings, b: Strings) -> np.ndarray:
        return self._cdist(a, b, "distance", np.uint32)
