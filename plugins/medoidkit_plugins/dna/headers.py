"""Abundance annotations in sequence headers: usearch's `;size=N` and swarm's `_N` suffix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medoidkit.plugin import any_repeats, hashes_of
from medoidkit_plugins.dna.records import find_characters

_SIZE_ANNOTATION = re.compile(r"(?:^|(?<=;))size=(\d+(?:\.\d+)?)(?=;|\s|$)", re.IGNORECASE)
_SWARM_ID = re.compile(r"(.+)_([1-9]\d*)")
_DIGEST = re.compile(r"[0-9a-f]{32,}")
_MAX_RAREST_ABUNDANCE = 10
_MIN_ABUNDANCE_RATIO = 10

SIZE_STYLE = ";size="
SWARM_STYLE = "the _N that ends each id"


@dataclass(frozen=True)
class AbundanceScan:
    """The abundance annotations of consecutive records.

    Attributes
    ----------
    has_size_annotation : bool
        Whether any header has `;size=N`.
    has_numeric_suffixes : bool
        Whether every id ends in `_N`.
    has_digests : bool
        Whether every id is a hexadecimal digest followed by `_N`.
    suffixes, name_hashes : ndarray or None
        Each N, and the hashes of the ids without `_N`. None unless the ids have digests or N never increases.
    """

    has_size_annotation: bool
    has_numeric_suffixes: bool = False
    has_digests: bool = False
    suffixes: np.ndarray | None = None
    name_hashes: np.ndarray | None = None


def scan_abundances(headers: list[str], ids: list[str]) -> AbundanceScan:
    has_size_annotation = bool(find_characters(headers, "=")) and any(map(_SIZE_ANNOTATION.search, headers))
    if has_size_annotation or not all(map(_SWARM_ID.fullmatch, ids)):
        return AbundanceScan(has_size_annotation)

    names = [id.rpartition("_")[0] for id in ids]
    has_digests = all(map(_DIGEST.fullmatch, names))
    suffixes = parse_abundances(headers, ids, SWARM_STYLE)
    if not has_digests and (np.diff(suffixes) > 0).any():
        return AbundanceScan(False, has_numeric_suffixes=True)
    return AbundanceScan(False, True, has_digests, suffixes, hashes_of(names))


def infer_abundance_style(scans: Sequence[AbundanceScan], swarm_counts: bool | None) -> str | None:
    """Return how the headers of one file give abundances, or None. `swarm_counts`, if given, decides for `_N`."""
    if any(scan.has_size_annotation for scan in scans):
        return SIZE_STYLE
    if swarm_counts is None:
        swarm_counts = _has_swarm_counts(scans)
    return SWARM_STYLE if swarm_counts else None


def _has_swarm_counts(scans: Sequence[AbundanceScan]) -> bool:
    """`_N` is often a year, a length or a serial number. It is a count only where the ids look dereplicated.

    That requires unique names, and either digests or a rank-abundance curve: N never increases, has ties, and falls
    by a factor of `_MIN_ABUNDANCE_RATIO` to at most `_MAX_RAREST_ABUNDANCE`.
    """
    hashes = [scan.name_hashes for scan in scans if scan.name_hashes is not None]
    if len(hashes) < len(scans) or any_repeats(hashes):
        return False
    if all(scan.has_digests for scan in scans):
        return True

    counts = np.concatenate([scan.suffixes for scan in scans if scan.suffixes is not None])
    is_sorted_with_ties = np.diff(counts).max(initial=-1) == 0
    return bool(is_sorted_with_ties and counts[-1] <= min(_MAX_RAREST_ABUNDANCE, counts[0] / _MIN_ABUNDANCE_RATIO))


def parse_abundances(headers: list[str], ids: list[str], style: str | None) -> np.ndarray:
    """Return the abundance of each record. It is 1 for a record without an annotation."""
    if style == SIZE_STYLE:
        return np.array([float(match[1]) if match else 1.0 for match in map(_SIZE_ANNOTATION.search, headers)])
    if style == SWARM_STYLE:
        return np.array([float(match[2]) if match else 1.0 for match in map(_SWARM_ID.fullmatch, ids)])
    return np.ones(len(ids))


def set_size_annotation(header: str, weight: float) -> str:
    annotation = f"size={weight:.15g}"
    if _SIZE_ANNOTATION.search(header):
        return _SIZE_ANNOTATION.sub(annotation, header, 1)
    return re.sub(r"^\S*", lambda name: f"{name[0].removesuffix(';')};{annotation}", header, count=1)


def remove_size_annotation(id: str) -> str:
    if id.lower().startswith("size="):
        return id.partition(";")[2].removesuffix(";")
    return id.partition(";size=")[0]


def replace_id(header: str, id: str) -> str:
    return id + re.sub(r"^\S*", "", header)
