"""The score that two proteins lose by being aligned with each other, rather than each with itself."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from medoidkit.jit import Ragged, Scoring, alignment_scores
from medoidkit.plugin import InputError, ItemError, KindError, Metric, Packed, is_frame, one_by_one, require, unknown
from medoidkit.plugin.metric import Items

_BLOCK_CELLS = 1e10  # at most, since Ctrl-C waits for a block; a round number
_LONGEST = 100_000  # residues: twice the longest known protein. The kernel holds 1.5 kB for each
_STAND_INS = {"U": "C", "O": "K"}  # selenocysteine and pyrrolysine score as the residues that they derive from
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_NO_RESIDUES = re.compile(r"[-.\s]+")
_UNKNOWN = 255  # the code of a character that a matrix cannot score
_MOST_MASKED = 0.5  # the share of X beyond which a protein is no medoid


class _Matrix(NamedTuple):
    scores: np.ndarray
    codes: np.ndarray  # of each ASCII character


@dataclass(frozen=True, eq=False)
class Proteins(Packed):
    residues: Ragged
    own_scores: np.ndarray
    masked: np.ndarray  # how many residues are X


@dataclass(frozen=True, kw_only=True)
class Protein(Metric):
    """The mean of two proteins' scores with themselves, less the score of their best alignment.

    matrix: the name of a substitution matrix, such as "BLOSUM45" or "PAM250".
    gap_open, gap_extend: a gap of n residues costs gap_open + (n - 1) * gap_extend.
    ends: "free" aligns the shorter protein anywhere within the longer, and counts from the shorter's own score.
    normalized: one minus the score ratio, from 0 for identical proteins to 1 for those that score 0 or less.
    """

    kinds = ("proteins",)
    symmetric = True
    thread_safe = True
    is_normalizable = True

    matrix: str = "BLOSUM62"
    gap_open: float = 11
    gap_extend: float = 1
    ends: Literal["global", "free"] = "global"
    normalized: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            0 <= self.gap_extend <= self.gap_open < np.inf,
            f"Gap costs are positive, and gap_open is at least gap_extend; not {self.gap_open} and {self.gap_extend}.",
        )
        _matrix(self.matrix)

    @property
    def _scoring(self) -> Scoring:
        return _scoring(self.matrix, self.gap_open, self.gap_extend)

    def prepare(self, items: Items) -> Proteins:
        texts = [] if is_frame(items) else one_by_one(items)
        if not texts or not all(isinstance(text, str) for text in texts):
            raise KindError("protein sequences as strings")
        texts = [_NO_RESIDUES.sub("", text).rstrip("*") for text in texts]

        matrix = _matrix(self.matrix)
        letters = np.frombuffer("".join(texts).encode("ascii", "replace"), np.uint8)
        residues = Ragged.split(matrix.codes[letters], list(map(len, texts)))
        self._check(residues, texts)

        owners = np.repeat(np.arange(len(texts)), residues.lengths)
        own_scores = np.bincount(owners, matrix.scores.diagonal()[residues.data], len(texts))
        masked = np.bincount(owners[residues.data == matrix.codes[ord("X")]], minlength=len(texts))
        return Proteins(residues, own_scores.round(6), masked)

    def _check(self, residues: Ragged, texts: list[str]) -> None:
        longest = int(residues.lengths.argmax())
        if residues.lengths[longest] > _LONGEST:
            raise ItemError(longest, f"has {len(texts[longest]):,} residues, and the limit is {_LONGEST:,}. Split it.")

        is_unknown = residues.data == _UNKNOWN
        if is_unknown.any():
            first = int(is_unknown.argmax())
            item = int(np.searchsorted(residues.starts, first, side="right")) - 1
            letter = texts[item][first - residues.starts[item]]
            raise ItemError(item, f"holds {letter!r}, which {self.matrix} has no score for. Remove or replace it.")

    def keys(self, packed: Proteins) -> Iterator[bytes]:
        return map(np.ndarray.tobytes, packed.residues)

    def eligible(self, packed: Proteins) -> np.ndarray:
        """A protein that is empty or mostly masked stands for nothing. With free ends, a fragment stands for little."""
        lengths = packed.residues.lengths
        is_known = packed.masked < _MOST_MASKED * lengths
        return is_known & (lengths >= np.median(lengths) / 2) if self.ends == "free" else is_known

    @property
    def upper_bound(self) -> float:
        return 1.0 if self.normalized else np.inf

    def tiling(self, packed: Proteins) -> tuple[int, int]:
        # Counted on 1,000 UniProt proteins: 22% more cells than half the matrix, against 67% for 256 by 32.
        cells = max(1.0, packed.residues.lengths.mean()) ** 2
        return 64, 64 * int(np.clip(_BLOCK_CELLS / (64 * cells), 1, 512))

    def cross(self, items: Proteins, medoids: Proteins) -> np.ndarray:
        if self.ends == "free":
            return np.minimum(self._inside(items, medoids), self._inside(medoids, items).T)

        scores = alignment_scores(items.residues, medoids.residues, self._scoring)
        return self._lost(scores, (items.own_scores[:, None] + medoids.own_scores) / 2)

    def _inside(self, parts: Proteins, wholes: Proteins) -> np.ndarray:
        """Infinite where the part is the longer."""
        scores = alignment_scores(parts.residues, wholes.residues, self._scoring, inside=True)
        return np.where(np.isinf(scores), np.inf, self._lost(scores, parts.own_scores[:, None]))

    def _lost(self, scores: np.ndarray, own_scores: np.ndarray) -> np.ndarray:
        """X can score higher with another residue than with itself, so a score may exceed the protein's own."""
        lost = np.maximum(own_scores - scores, 0)
        if self._scoring.scale is None:
            lost = lost.round(6)  # sums of fractions differ in their last bits
        if not self.normalized:
            return lost
        return np.divide(lost, own_scores, out=np.sign(lost), where=lost < own_scores)


@functools.cache
def _scoring(matrix: str, gap_open: float, gap_extend: float) -> Scoring:
    return Scoring(_matrix(matrix).scores, gap_open, gap_extend)


@functools.cache
def _matrix(name: str) -> _Matrix:
    from scoring_matrices import ScoringMatrix

    names = ScoringMatrix.BUILTIN_MATRICES  # type: ignore[attr-defined]
    if name.upper() not in names:
        raise InputError(unknown("matrix", name, sorted(names)))

    found = ScoringMatrix.from_name(name.upper())
    scores = np.array(found, float).round(4)  # the library holds its decimals as float32
    require(
        set(found.alphabet) >= set(_AMINO_ACIDS) and np.isfinite(scores).all(),
        f"The matrix {name} does not score every pair of amino acids. Choose another, such as BLOSUM62.",
    )

    codes = np.full(128, _UNKNOWN, np.uint8)
    for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ*":
        scored_as = letter if letter in found.alphabet else _STAND_INS.get(letter, "X")
        if scored_as in found.alphabet:
            codes[[ord(letter), ord(letter.lower())]] = found.alphabet.index(scored_as)
    return _Matrix(scores, codes)
