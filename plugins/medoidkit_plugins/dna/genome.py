"""The divergence between genomes, without an alignment."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from medoidkit.jit import Ragged
from medoidkit.plugin import ItemError, KindError, Metric, Packed, map_on_cores, require
from medoidkit.plugin.radius import reject_identity_threshold
from medoidkit_plugins.dna.assemblies import Assembly
from medoidkit_plugins.dna.sketches import FLANK, NO_LIMIT, Overlap, Sketch, StrayLetterError, overlap, sketch

UNRELATED = 1 / 3  # the value where nothing is shared; one shared k-mer in a default sketch gives 0.31

# The shares of split k-mers in common between which the value passes from one estimate to the other. Genomes that
# are 2.3% apart have the first, and so have equal ones that overlap by half. Those 6% apart have the second.
_NEAR_SHARE = 0.5
_FAR_SHARE = 0.15
_STANDARD_ERRORS = 2  # how far from the count of differing middles the finer estimate may lie

# A genome is a part if it is this much smaller than one of the same species, which is 95% identity by convention.
_PART_SIZE = 0.8
_SAME_SPECIES = 0.05
_PROBES = 32  # larger genomes that a small one is tried against

_MOST_THREADS = 8  # each holds a whole genome


@dataclass(frozen=True, eq=False)
class Sketches(Packed):
    entries: Ragged
    limits: np.ndarray
    kmers: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Genome(Metric):
    """Substitutions per base between genomes, without aligning. Ends, runs of N, strand and contig order do not count.

    size: the most split k-mers that are kept of a genome, at 8 bytes each. One with more is sampled, and one
        substitution in `size` bases is then about the least that shows.
    """

    kinds = ("dna", "genomes")
    symmetric = True
    thread_safe = True
    upper_bound = UNRELATED

    size: int = 65_536

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.size >= 1, f"The size of genome must be at least 1, not {self.size}.")

    def prepare(self, items: Any) -> Sketches:
        sketches = self._sketches(items)
        return Sketches(
            Ragged.join([each.entries for each in sketches]),
            np.array([each.limit for each in sketches], np.uint64),
            np.array([each.kmers for each in sketches]),
        )

    def cross(self, items: Sketches, medoids: Sketches) -> np.ndarray:
        counts = overlap(items.entries, items.limits, medoids.entries, medoids.limits)
        sampled_share = np.minimum.outer(items.limits, medoids.limits) / float(NO_LIMIT)
        values = _divergence(counts, sampled_share)

        values[np.logical_and.outer(items.kmers == 0, medoids.kmers == 0)] = 0  # empty sketches are one item
        return values

    def keys(self, packed: Sketches) -> Iterator[bytes]:
        return (hashlib.sha256(entries.data).digest() for entries in packed.entries)

    def eligible(self, packed: Sketches) -> np.ndarray:
        """A part of a genome lacks the places where the wholes differ, and so is near them all."""
        typical = np.median(packed.kmers)
        small = np.flatnonzero(packed.kmers < _PART_SIZE * typical)
        large = np.flatnonzero(packed.kmers >= typical)
        probes = large[:: -(-len(large) // _PROBES)]

        is_whole = packed.kmers > 0
        is_whole[small] &= self.cross(packed[small], packed[probes]).min(axis=1) > _SAME_SPECIES
        return is_whole

    def notes(self, packed: Sketches, weights: np.ndarray) -> list[str]:
        notes = []
        if (packed.limits < NO_LIMIT).any():
            step = packed.kmers.max() / self.size
            notes.append(
                f"The genomes were sampled, the longest at one base in {step:.1f}, so a few substitutions may not "
                "show. To tell very close isolates apart, raise size."
            )

        empty = int((packed.kmers == 0).sum())
        if empty:
            notes.append("Some sequences have no 31 known bases in a row, and are unrelated to all others. Try dna.")
        return notes

    def check_radius(self, packed: Sketches, radius: float) -> None:
        reject_identity_threshold(radius)
        super().check_radius(packed, radius)

    def tiling(self, packed: Sketches) -> tuple[int, int]:
        return 16, 256

    def dump_items(self, items: Any) -> list[tuple[np.ndarray, int]]:
        return [(each.entries, each.limit) for each in self._sketches(items)]

    def load_items(self, saved: Any) -> list[Sketch]:
        return [Sketch(np.asarray(entries, np.uint64).ravel(), int(limit)) for entries, limit in saved]

    def _sketches(self, items: Any) -> list[Sketch]:
        if not isinstance(items, list) or not all(map(_is_genome, items)):
            raise KindError("genomes: nucleotide sequences as strings, or lists of contigs")

        return map_on_cores(self._sketch, range(len(items)), items, most=_MOST_THREADS)

    def _sketch(self, position: int, item: Any) -> Sketch:
        try:
            if isinstance(item, Sketch):
                return item
            if isinstance(item, Assembly):
                return item.sketch(self.size)
            return sketch(item if isinstance(item, str) else "N".join(item), self.size)
        except StrayLetterError as error:
            raise ItemError(position, f"{error} genome takes DNA and RNA only.") from None


def _is_genome(item: object) -> bool:
    if isinstance(item, str | Assembly | Sketch):
        return True
    return isinstance(item, list | tuple) and all(isinstance(contig, str) for contig in item)


def _divergence(counts: Overlap, sampled_share: np.ndarray) -> np.ndarray:
    """Two estimates, blended.

    The share of differing middles is blind to all that either genome lacks, but far genomes share only their most
    conserved places. The share of flanks in common, which is (1 - d) ** 30, serves those, but takes what is missing for
    changed. It rests on 30 times as many bases, so it also refines the first within that one's sampling error.
    """
    in_common = counts.shared / counts.fewer.clip(1)
    by_flanks = np.minimum(1 - in_common ** (1 / (2 * FLANK)), UNRELATED)

    shared = counts.shared.clip(1)
    error = _STANDARD_ERRORS * np.sqrt(counts.differing * (1 - sampled_share))
    by_middles = by_flanks.clip((counts.differing - error) / shared, (counts.differing + error) / shared)

    farness = ((_NEAR_SHARE - in_common) / (_NEAR_SHARE - _FAR_SHARE)).clip(0, 1)
    weight = farness**2 * (3 - 2 * farness)  # rises from 0 to 1 without a corner
    return np.minimum((1 - weight) * by_middles + weight * by_flanks, UNRELATED)
