"""Finds the sequence files of a folder."""

import re
from collections.abc import Callable
from pathlib import Path

from medoidkit.plugin import InputError, Source

_PREFIX_BYTES = 4096
_HEADER_START = re.compile(rb"^(\xef\xbb\xbf)?[ \t]*[>@;]", re.MULTILINE)


def visible_files(folder: Source) -> list[Path]:
    """At any depth, in order, without hidden ones."""
    root = Path(folder.name).expanduser()
    paths = sorted(path for path in root.rglob("*") if path.is_file())
    return [path for path in paths if not any(part.startswith(".") for part in path.relative_to(root).parts)]


def sequence_files(folder: Source, suffixes: tuple[str, ...], claims: Callable[[Source], bool]) -> list[Source]:
    """The files that have one of these suffixes, or whose content a format claims."""
    sources = [Source(path, folder.encoding) for path in visible_files(folder)]
    return [source for source in sources if source.suffix in suffixes or _is_claimed(source, claims)]


def _is_claimed(source: Source, claims: Callable[[Source], bool]) -> bool:
    """Only a file whose first bytes contain a header is decoded, so that documents are not decoded twice."""
    try:
        with source.open() as stream:
            prefix = stream.read(_PREFIX_BYTES)
        return bool(_HEADER_START.search(prefix)) and claims(source.reopen())
    except InputError:
        return False
