"""Estimates the decompressed size of an input from a sample."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from medoidkit.errors import InputError
from medoidkit.files.source import Source

_SAMPLE_BYTES = 1 << 20  # stored bytes from which the compression ratio is estimated; a bzip2 block has up to 900,000
_STEP_BYTES = 1 << 14


def streamable_size(sources: Sequence[Source]) -> int | None:
    """Return the estimated total of decompressed bytes, or None if a source is a pipe or an archive."""
    sizes = [None if source.path is None or source.is_buffered else _estimate_size(source.path) for source in sources]
    return None if None in sizes else sum(filter(None, sizes))


def _estimate_size(path: Path) -> int | None:
    if path.is_dir():
        return sum(_estimate_size(file) or file.stat().st_size for file in path.rglob("*") if file.is_file())

    source = Source(path)
    with contextlib.suppress(InputError), source.open(in_parts=True) as stream:  # the format reports a corrupt file
        magic = stream.read(4)
        if magic == b"PK\x03\x04":
            return None
        if stream.is_raw and magic == b"PAR1":
            from medoidkit.files.table.parquet import unpacked_parquet_size

            return unpacked_parquet_size(path)
        if not stream.is_raw:
            # A decompressor reads ahead, so it has consumed the sample only when it requests the bytes after it.
            while stream.stored_file.tell() <= _SAMPLE_BYTES and stream.read(_STEP_BYTES):
                pass
            return stream.offset * source.size // min(source.size, _SAMPLE_BYTES)
    return source.size
