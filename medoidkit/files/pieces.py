"""Splits text files into byte ranges of complete records, which any process can read independently."""

import codecs
import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from medoidkit.files.source import Excerpt, Source
from medoidkit.files.streams import SourceStream

Spread: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
"""An ordered `map` that may run on workers. The function and its arguments must be picklable."""

Boundary: TypeAlias = Callable[[bytes], int]

# A compressed stream cannot seek, so each process keeps its latest ones open for the next byte range, keyed by file and
# offset. `dict.pop` is atomic, so no two threads get the same stream. An evicted stream is closed by its finalizer.
_idle_streams: dict[tuple[object, int], SourceStream] = {}
_MAX_IDLE_STREAMS = 4


@dataclass(frozen=True)
class Piece:
    """A byte range of complete records in a text file. It is small when pickled.

    Attributes
    ----------
    file : int
        The index of its source.
    start, size : int
        Its offset and its length in bytes, in the decompressed stream.
    lines_before : int
        The number of lines in the file before `start`.
    """

    file: int
    parent: Source
    version: tuple[int, float] | None
    start: int
    size: int
    lines_before: int

    def source(self) -> Source:
        """Return its text as a `Source`, whose `error` reports line numbers in the file."""
        if self.parent.get_version() != self.version:
            raise self.parent.error("it changed while it was being read. Run again.")

        key = os.getpid(), self.parent.path, self.parent.encoding, self.version  # a fork must not share file offsets
        offsets = [offset for stream_key, offset in list(_idle_streams) if stream_key == key and offset <= self.start]
        stream = _idle_streams.pop((key, max(offsets, default=0)), None)
        stream = stream or self.parent.reopen().open(in_parts=True, as_text=True)
        stream.skip_to(self.start)
        data = stream.read(self.size)

        if not stream.is_raw:
            _idle_streams[key, stream.offset] = stream
        for evicted_key in list(_idle_streams)[:-_MAX_IDLE_STREAMS]:
            _idle_streams.pop(evicted_key, None)
        return Excerpt(self.parent, data, stream.encoding, self.lines_before)


def cut_text(
    sources: Sequence[Source], size: int, spread: Spread, boundary: Boundary | Sequence[Boundary] = len
) -> list[Piece]:
    """Split text files, compressed or not, into byte ranges of complete records. Each file is scanned once.

    Parameters
    ----------
    sources : sequence of Source
        The `encoding` of each is set, as by reading it.
    size : int
        The approximate number of decompressed bytes per piece.
    spread : callable
        Runs the scans, as passed to `Format.parts`.
    boundary : callable, or one for each source
        Takes complete lines, as bytes, that begin with a record. It returns the last offset at which a record is
        known to end, or 0 to request more lines. By default each line is a record. Every line ends in LF; the CR of a
        CRLF is replaced by a space.

    Returns
    -------
    list of Piece
        In input order. Ranges that contain only whitespace are omitted.
    """
    boundaries = boundary if isinstance(boundary, Sequence) else [boundary] * len(sources)
    for source in sources:
        source.encoding = source.reopen().resolve_encoding()
    jobs = [(index, source.reopen(), boundaries[index]) for index, source in enumerate(sources)]
    return [piece for pieces in spread(functools.partial(_scan_file, size), jobs) for piece in pieces]


def _scan_file(size: int, job: tuple[int, Source, Boundary]) -> list[Piece]:
    index, source, boundary = job
    create_piece = functools.partial(Piece, index, source.reopen(), source.get_version())
    pieces = []
    lines_before = 0
    block = b""
    with source.open(in_parts=True, as_text=True) as stream:
        while chunk := stream.read(max(size, len(block))):  # doubling keeps the search in a very long record linear
            block += chunk
            end, line_count = _find_last_record_end(block, boundary)
            if end and not block[:end].isspace():
                pieces.append(create_piece(stream.offset - len(block), end, lines_before))
            lines_before += line_count
            block = block[end:]
    return [*pieces, create_piece(stream.offset - len(block), len(block), lines_before)] if block.strip() else pieces


def _find_last_record_end(block: bytes, boundary: Boundary) -> tuple[int, int]:
    """Return the offset in `block` after its last complete record, or 0, and the number of lines before it."""
    if b"\r" in block:  # offsets are preserved; a final CR is held back, because an LF may follow
        block = block.removesuffix(b"\r").replace(b"\r\n", b" \n").replace(b"\r", b"\n")

    start = len(codecs.BOM_UTF8) if block.startswith(codecs.BOM_UTF8) else 0
    lines = block[start : block.rfind(b"\n") + 1]
    end = boundary(lines) if lines else 0
    return end and start + end, lines.count(b"\n", 0, end)
