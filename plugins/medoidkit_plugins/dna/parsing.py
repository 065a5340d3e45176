"""FASTA and FASTQ parsers, and the record boundaries at which those files can be partitioned."""

import contextlib
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO, cast

import numpy as np

from medoidkit.plugin import Source, printable
from medoidkit_plugins.dna.records import BATCH_SIZE, Records, find_characters

_BLOCK_CHARACTERS = 1 << 17  # decoded at once; the block fits in the CPU cache

# Before the first header, such a line is a sequence whose header is missing, and not a comment.
_SEQUENCE_LINE = re.compile(r"(?=.*[A-Za-z])([ACGTUNacgtun-]+|[A-Za-z*.-]{20,}|([A-Za-z]{10} ){2,}.*)")


def parse_fasta(source: Source) -> Records:
    """Parse FASTA as a stream. Lines that begin with `;` or `#`, and text before the first header, are comments."""
    try:
        with io.TextIOWrapper(cast(BinaryIO, source.open()), source.resolve_encoding()) as file:
            blocks = iter(lambda: file.read(_BLOCK_CHARACTERS) + file.readline(), "")
            lines = itertools.chain.from_iterable(block.removesuffix("\n").split("\n") for block in blocks)
            headers, sequences = _parse_fasta_lines(source, lines)
    except UnicodeError:
        headers, sequences = _parse_fasta_lines(source, iter(source.text.split("\n")))  # raises with the line number

    special_characters = find_characters(sequences, " \t\xa0\0")
    if "\0" in special_characters:
        raise source.error("a sequence contains NUL bytes, so the file is corrupt. Get a complete copy.")
    if special_characters:
        sequences = ["".join(sequence.split()) for sequence in sequences]
    return Records.from_headers(headers, sequences, [])


def _parse_fasta_lines(source: Source, lines: Iterator[str]) -> tuple[list[str], list[str]]:
    for line_number, line in enumerate(lines, 1):
        line = line.removeprefix("\ufeff").strip()
        if line.startswith(">"):
            break
        if _SEQUENCE_LINE.fullmatch(line):
            raise source.error("a FASTA record must begin with '>'. Correct it, or specify --format.", line_number)
    else:
        return [], []

    headers = [line[1:].lstrip()]
    sequences = []
    sequence_lines: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if line[0] not in ">;#":
            sequence_lines.append(line)
        elif line[0] == ">":
            headers.append(line[1:].lstrip())
            sequences.append("".join(sequence_lines))
            sequence_lines.clear()
    sequences.append("".join(sequence_lines))
    return headers, sequences


def parse_fastq(source: Source) -> Records:
    """Parse FASTQ. dnaio reads four-line ASCII records; Biopython reads any other layout, or locates the error."""
    source.resolve_encoding()  # refuses binary formats by name
    return _parse_four_line_fastq(source) or _parse_general_fastq(source)


def _parse_four_line_fastq(source: Source) -> Records | None:
    """Return None if dnaio rejects the file, or would keep trailing whitespace."""
    import dnaio

    special_characters: set[str] = set()
    buffered_qualities: list[str] = []
    records = Records([], [], [], [buffered_qualities if source.is_buffered else _FileQualities(source)])
    with contextlib.suppress(dnaio.FastqFormatError), source.open() as stream:
        reader = iter(dnaio.FastqReader(cast(BinaryIO, stream)))
        while batch := list(itertools.islice(reader, BATCH_SIZE)):
            sequences = [record.sequence for record in batch]
            special_characters |= find_characters(sequences, " \tXx")
            if special_characters & {" ", "\t"}:
                return None
            records.sequences.extend(sequences)
            records.headers.extend([record.name for record in batch])
            records.ids.extend([record.id for record in batch])
            if source.is_buffered:
                buffered_qualities.extend([record.qualities or "" for record in batch])
        return replace(records, may_have_masks=bool(special_characters))
    return None


class _FileQualities:
    """The quality strings of a four-line FASTQ file. They are reread on iteration instead of held in memory."""

    def __init__(self, source: Source) -> None:
        self._source = source.reopen()
        self._version = self._source.get_version()

    def __iter__(self) -> Iterator[str]:
        import dnaio

        if self._source.get_version() != self._version:
            raise self._source.error("it changed while it was being read. Run again.")
        with self._source.open() as stream:
            yield from (record.qualities or "" for record in dnaio.FastqReader(cast(BinaryIO, stream)))


class _LineCountingReader(io.TextIOWrapper):
    line_number = 0

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        self.line_number += 1
        return super().readline(size)


def _parse_general_fastq(source: Source) -> Records:
    from Bio.SeqIO.QualityIO import FastqGeneralIterator

    text = source.utf8.strip()
    if not text:
        return Records([], [], [], [])

    # The appended blank line is the quality string of a last record that is empty.
    lines = _LineCountingReader(io.BytesIO(text + b"\n\n"), "utf-8")
    lines.line_number = source.utf8.count(b"\n", 0, source.utf8.index(text[:1]))
    header_line_number = lines.line_number + 1
    headers, sequences, qualities = [], [], []
    try:
        for header, sequence, quality in FastqGeneralIterator(lines):
            headers.append(header.lstrip())
            sequences.append(sequence)
            qualities.append(quality)
            header_line_number = lines.line_number  # a record is complete only when the next header has been read
    except ValueError as error:
        problem = printable(str(error).rstrip("."))
        raise source.error(f"invalid FASTQ record: {problem}. Is the file truncated?", header_line_number) from None
    return Records.from_headers(headers, sequences, [qualities])


def find_fasta_boundary(lines: bytes) -> int:
    """Return the offset of the last header, or 0."""
    return lines.rfind(b"\n>") + 1


def find_fastq_boundary(lines: bytes) -> int:
    """Return the offset after the last complete record. A quality line can begin with "@", so lines are counted."""
    codes = np.frombuffer(lines, np.uint8)
    line_ends = np.flatnonzero(codes == ord("\n")) + 1
    line_ends = line_ends[: len(line_ends) - len(line_ends) % 4]
    lengths = np.diff(line_ends, prepend=0).reshape(-1, 4)
    first_codes = codes[line_ends.reshape(-1, 4) - lengths]

    has_four_lines = (
        (first_codes[:, 0] == ord("@")) & (first_codes[:, 2] == ord("+")) & (lengths[:, 1] == lengths[:, 3])
    )
    if len(line_ends) and has_four_lines.all():
        return int(line_ends[-1])
    return _find_wrapped_fastq_boundary(lines)


def _find_wrapped_fastq_boundary(lines: bytes) -> int:
    """A record ends when it has as many quality scores as bases. The parser reports invalid records."""
    stream = io.BytesIO(lines)
    end = 0
    for header in stream:
        if header.isspace():
            continue
        if not header.startswith(b"@"):
            return len(lines)

        missing_score_count = 0
        while not (line := stream.readline()).startswith(b"+"):
            if not line:
                return end
            missing_score_count += len(line.rstrip())

        for line in stream:
            missing_score_count -= len(line.rstrip())
            if missing_score_count <= 0:
                break
        else:
            return end

        # Biopython appends any further line that is not a header to the quality string.
        if lines.startswith(b"@", stream.tell()):
            end = stream.tell()
    return end
