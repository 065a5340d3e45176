"""What the user is told about sequence files, whether they are read whole or in parts."""

import re
from collections.abc import Sequence

from medoidkit.plugin import Source
from medoidkit_plugins.dna.folders import visible_files

NUMERIC_SUFFIXES = "the ids end in _N, which is not read as a count (if it is one, use --swarm-counts)"

_MATE = re.compile(r"(?<=[_.]R)2(?=[_.]|$)")


def on_mates(names: Sequence[str]) -> list[str]:
    mates = [name for name in names if _MATE.search(name) and _MATE.sub("1", name) in names]
    if not mates:
        return []
    return [f"{mates[0]} seems to hold second reads of pairs, which are not merged: merge them, or give R1 only"]


def on_other_files(folder: Source, read: Sequence[Source], format: str) -> list[str]:
    taken = {each.path for each in read}
    others = [path for path in visible_files(folder) if path not in taken]
    if not others:
        return []
    return [f"left out, as not {format.upper()}: {len(others):,} of the files, such as {others[0].name}"]


def require_one_kind(proteins: Sequence[Source], files: int) -> None:
    """Of so many files that hold sequences, all or none must hold proteins."""
    if 0 < len(proteins) < files:
        raise proteins[0].error("it holds proteins, and other files hold nucleotides. Give files of one kind.")
