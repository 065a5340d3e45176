"""The columns in which two rows of an alignment differ."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from medoidkit.jit.bits import BitRows, shared_bits
from medoidkit.plugin import ItemError, KindError, Metric, Packed, sample
from medoidkit.plugin.radius import reject_identity_threshold
from medoidkit_plugins.dna.letters import are_nucleotides
from medoidkit_plugins.dna.planes import ALPHABETS, Alphabet, differing_columns, to_planes

_MOST_VARIABLE = 0.5  # the share of columns beyond which it does not pay to pack the variable ones apart
_LEAST_OF_MEDIAN = 0.8  # of known letters, in a medoid; a row gains in proportion to what it lacks
_FULL_ROW = 0.9  # the quantile of known letters that counts as a full row; the maximum may be one overlong row


@dataclass(frozen=True, eq=False)
class Rows(Packed):
    planes: np.ndarray
    known: BitRows
    variable: np.ndarray | None
    """The planes of the columns in which the fitted rows vary."""
    is_novel: np.ndarray | None
    """Whether a row departs from the fitted ones in any other column."""


@dataclass(frozen=True, kw_only=True)
class Snp(Metric):
    """The columns of an alignment that differ. Those with a gap or an ambiguous letter in either row are skipped.

    normalized: divide by the columns that are known in both rows. Rows that share no known column are at distance 1.
    alphabet: "auto" tells nucleotides from amino acids by the letters.
    """

    kinds = ("alignment", "dna")
    symmetric = True
    thread_safe = True
    is_normalizable = True

    normalized: bool = False
    alphabet: Literal["auto", "dna", "protein"] = "auto"

    def fit(self, items: Any, weights: np.ndarray) -> Metric:
        rows = _texts(items)
        width = _commonest_length(rows)
        _require_width(rows, width)

        alphabet = self.alphabet
        if alphabet == "auto":
            alphabet = "dna" if are_nucleotides(sample(rows)) else "protein"

        # A column varies if one of its bits is set in some row, and clear in another that is known.
        planes = to_planes(rows, ALPHABETS[alphabet])
        seen_set = np.bitwise_or.reduce(planes)
        varies = np.zeros(len(seen_set), np.uint64)
        for plane in range(1, planes.shape[2]):
            varies |= seen_set[:, plane] & np.bitwise_or.reduce(planes[:, :, 0] ^ planes[:, :, plane])
        return self.learned(alphabet=alphabet, width=width, varies=varies, consensus=seen_set, disjoint_distance=1.0)

    def prepare(self, items: Any) -> Rows:
        rows = _texts(items)
        _require_width(rows, self.state["width"])
        planes = to_planes(rows, self._letters)
        known_words = np.ascontiguousarray(planes[:, :, 0])
        known = BitRows(known_words, np.bitwise_count(known_words).sum(axis=1, dtype=float))

        varies = self.state["varies"]
        columns = np.flatnonzero(np.unpackbits(varies.astype("<u8").view(np.uint8), bitorder="little"))
        if len(columns) > _MOST_VARIABLE * self.state["width"]:
            return Rows(planes, known, None, None)

        departs = np.zeros_like(known_words)
        for plane in range(1, planes.shape[2]):
            departs |= planes[:, :, plane] ^ self.state["consensus"][:, plane]
        is_novel = (departs & known_words & ~varies).any(axis=1)
        return Rows(planes, known, to_planes(rows, self._letters, columns), is_novel)

    def cross(self, items: Rows, medoids: Rows) -> np.ndarray:
        these = _enough_planes(items)
        those = _enough_planes(medoids)
        if these is None or those is None:
            these = items.planes
            those = medoids.planes

        counts = differing_columns(these, those, self._letters)
        if not self.normalized:
            return counts

        shared_counts = shared_bits(items.known, medoids.known)
        distances = counts / shared_counts.clip(1)
        if not shared_counts.all():
            has_known_column = (items.known.sizes > 0)[:, None] | (medoids.known.sizes > 0)
            # Saved models without this key keep their value of 0.
            distances[(shared_counts == 0) & has_known_column] = self.state.get("disjoint_distance", 0.0)
        return distances

    def keys(self, packed: Rows) -> np.ndarray:
        return packed.planes

    def eligible(self, packed: Rows) -> np.ndarray:
        """A row that is much less known than the others, or mostly unknown, is near them all."""
        sizes = packed.known.sizes
        return sizes >= max(1, _LEAST_OF_MEDIAN * np.median(sizes), np.quantile(sizes, _FULL_ROW) / 2)

    @property
    def upper_bound(self) -> float:
        return 1.0 if self.normalized else np.inf

    def check_radius(self, packed: Rows, radius: float) -> None:
        reject_identity_threshold(radius)
        super().check_radius(packed, radius)

    def ceiling(self, packed: Rows) -> int | None:
        return None if self.normalized else self.state["width"]

    def tiling(self, packed: Rows) -> tuple[int, int]:
        return 256, 1 << 15

    @property
    def _letters(self) -> Alphabet:
        return ALPHABETS[self.state["alphabet"]]


def _enough_planes(rows: Rows) -> np.ndarray | None:
    """The variable columns, if these rows agree with the fitted ones in all others."""
    if rows.is_novel is None or rows.is_novel.any():
        return None
    return rows.variable


def _texts(items: Any) -> list[str]:
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise KindError("the rows of an alignment, as strings")
    return items


def _commonest_length(rows: list[str]) -> int:
    lengths, counts = np.unique(list(map(len, rows)), return_counts=True)
    return int(lengths[counts.argmax()])


def _require_width(rows: list[str], width: int) -> None:
    for position, row in enumerate(rows):
        if len(row) != width:
            raise ItemError(
                position,
                f"has {len(row):,} columns, and the alignment has {width:,}. Align the sequences together, "
                "or use a metric that needs no alignment, such as dna or genome.",
            )
