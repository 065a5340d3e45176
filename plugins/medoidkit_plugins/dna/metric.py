"""The edit distance between nucleotide sequences."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from medoidkit.jit import Ragged, Tolerance
from medoidkit.jit import edits as sequences
from medoidkit.jit.sequences import Sequences
from medoidkit.plugin import Index, ItemError, KindError, Metric, NearPairs, Packed, entries_within
from medoidkit.plugin.radius import reject_identity_threshold
from medoidkit_plugins.dna import bases, opposites, strands
from medoidkit_plugins.dna.index import ReadIndex
from medoidkit_plugins.dna.matching import SharedBase

_SAMPLE = 4000  # reads that the direction is learned from
_MIXED = 0.1  # the share of reversed reads from which both strands are compared
_AMBIGUOUS = 0.02  # the share of ambiguous bases beyond which a read is no medoid
_PROBED = 64, 256  # the fewest and most reads whose distances are tried on both strands
_PROBED_SHARE = 1 / 30  # of the distinct reads; both strands of these cost under 1% of the pairs of a fit
_PROBED_BASES = 6000  # short reads cost little, so they are probed up to this many bases in all
_WINDOW = 2000  # bases in the middle of a long read that are probed
_STRAY = 0.0005  # the share of pairs that may look opposite by chance


@dataclass(frozen=True, eq=False)
class Reads(Packed):
    forward: Sequences
    reverse: Sequences | None
    was_reversed: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Dna(Metric):
    """Edits between nucleotide sequences. Case and gaps do not count, U is T, and compatible IUPAC codes match.

    strand: "forward" compares reads as they are and "both" takes the nearer strand. "auto" does the latter for
        all reads if they are of mixed strands, and otherwise for the few, or new ones, that look reversed.
    ends: "free" aligns the shorter read anywhere within the longer, at no cost for the overhangs.
    normalized: divide by the longer length (the shorter, with free ends), so that 0.03 means 97% identity.
    """

    kinds = ("dna",)
    symmetric = True
    thread_safe = True
    is_normalizable = True

    strand: Literal["auto", "forward", "both"] = "auto"
    ends: Literal["global", "free"] = "global"
    normalized: bool = False

    def fit(self, items: Any, weights: np.ndarray) -> Metric:
        if self.strand != "auto":
            return self
        distinct = list(dict.fromkeys(_texts(items)))
        reference, reversed_reads = strands.learn_reference(_encoded(distinct[:: -(-len(distinct) // _SAMPLE)], items))
        mixed = reversed_reads.mean() >= _MIXED or self._misses_a_strand(_encoded(_probed(distinct), items), reference)
        return self.learned(reference=reference, mixed=bool(mixed))

    def _misses_a_strand(self, codes: Ragged, reference: np.ndarray) -> bool:
        """Whether real distances show opposite reads that 15-mers do not, as when reads are short or full of errors."""
        codes = codes[np.flatnonzero(~strands.find_reversed(codes, reference))]
        if len(codes) < 2:
            return False

        overhangs = np.maximum(codes.lengths - _WINDOW, 0)
        middles = Ragged(codes.data, codes.starts + overhangs // 2, codes.lengths - overhangs)
        reads = Sequences.of(middles)
        compared = np.minimum if self.ends == "free" else np.maximum
        lengths = compared.outer(reads.lengths, reads.lengths)

        limits = opposites.related_within(lengths)
        reverse = self._edits(reads, Sequences.of(bases.turned(middles)), max(0, int(limits.max())))
        related = reverse <= limits
        if not related.any():
            return False

        opposite = related & opposites.far_nearer(reverse, self._edits(reads, reads, None), lengths)
        return bool(opposite.mean() > _STRAY)

    def prepare(self, items: Any) -> Reads:
        codes = bases.encode(_texts(items))
        reference = self.state.get("reference")
        both = self.strand == "both" or self.state.get("mixed")
        if both or reference is None:
            was_reversed = np.zeros(len(codes), bool)
        else:
            was_reversed = strands.find_reversed(codes, reference)
        return Reads(Sequences.of(codes), Sequences.of(bases.turned(codes)) if both else None, was_reversed)

    def keys(self, packed: Reads) -> Iterator[bytes]:
        return map(np.ndarray.tobytes, packed.forward.codes)

    def eligible(self, packed: Reads) -> np.ndarray:
        """An ambiguous base matches anything, and with free ends so does a short read: either is near all others.

        An empty read stands for nothing.
        """
        lengths = packed.forward.lengths
        clear = bases.count_ambiguous(packed.forward.codes) <= np.maximum(1, _AMBIGUOUS * lengths)
        clear &= lengths > 0
        return clear & (lengths >= np.median(lengths) / 2) if self.ends == "free" else clear

    @property
    def upper_bound(self) -> float:
        return 1.0 if self.normalized else np.inf

    def check_radius(self, packed: Reads, radius: float) -> None:
        reject_identity_threshold(radius)
        super().check_radius(packed, radius)

    def ceiling(self, packed: Reads) -> int | None:
        return None if self.normalized else int(packed.forward.lengths.max())

    def tiling(self, packed: Reads) -> tuple[int, int]:
        return sequences.tiling(packed.forward.lengths, free=self.ends == "free")

    def notes(self, packed: Reads, weights: np.ndarray) -> list[str]:
        if self.state.get("mixed"):
            return [
                "Some of the fitted reads lie on the reverse strand, so both strands were compared. "
                "To take reads as they are, set strand=forward."
            ]
        turned = int(packed.was_reversed.sum())
        if not turned:
            return []
        return [
            f"{turned:,} of {len(packed):,} distinct reads lie on the reverse strand, and were turned where that "
            "brings them nearer. To take reads as they are, set strand=forward."
        ]

    def cross(self, items: Reads, medoids: Reads) -> np.ndarray:
        return self._block(items, medoids, None)

    def near(self, items: Reads, medoids: Reads, radius: float) -> NearPairs:
        cutoff = sequences.edits_allowed(radius, self.normalized, items.forward.lengths, medoids.forward.lengths)
        return entries_within(self._block(items, medoids, cutoff), radius)

    def index(self, medoids: Reads, radius: float) -> Index | None:
        index = ReadIndex(medoids, Tolerance(radius, self.normalized, free=self.ends == "free"))
        return index if index.forward.pays() else None

    def _block(self, items: Reads, medoids: Reads, cutoff: int | None) -> np.ndarray:
        edits = self._edits(items.forward, medoids.forward, cutoff)
        cutoff = int(edits.max()) if cutoff is None else cutoff  # the other strand matters only where it is nearer
        if medoids.reverse is not None:
            np.minimum(edits, self._edits(items.forward, medoids.reverse, cutoff), out=edits)
        else:
            for block, these, others in (edits, items, medoids), (edits.T, medoids, items):
                if len(rows := np.flatnonzero(these.was_reversed)):
                    turned = Sequences.of(bases.turned(these.forward[rows].codes))
                    block[rows] = np.minimum(block[rows], self._edits(turned, others.forward, cutoff))
        if not self.normalized:
            return edits
        return sequences.per_symbol(edits, items.forward.lengths, medoids.forward.lengths, free=self.ends == "free")

    def _edits(self, a: Sequences, b: Sequences, cutoff: int | None) -> np.ndarray:
        return sequences.edit_distances(a, b, matching=SharedBase(), free=self.ends == "free", cutoff=cutoff)


def _probed(reads: list[str]) -> list[str]:
    """A few reads, drawn at random, since a file may alternate between the strands."""
    fewest, most = _PROBED
    drawn = np.random.default_rng(0).choice(len(reads), min(most, len(reads)), replace=False)
    some = [reads[position] for position in drawn]
    affordable = _PROBED_BASES / (1 + np.mean(list(map(len, some))))
    return some[: int(max(fewest, affordable, _PROBED_SHARE * len(reads)))]


def _encoded(some: list[str], items: list[str]) -> Ragged:
    """The codes of some reads. A bad one is named by its place among all items."""
    try:
        return bases.encode(some)
    except ItemError as error:
        raise ItemError(items.index(some[error.position]), error.problem) from None


def _texts(items: Any) -> list[str]:
    if not isinstance(items, list) or not all(issubclass(each, str) for each in set(map(type, items))):
        raise KindError("nucleotide sequences as strings")
    return items
