"""An input file, directory or standard input, as passed to formats."""

import functools
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from medoidkit.errors import InputError
from medoidkit.files import signatures
from medoidkit.files.manifest import is_output
from medoidkit.files.streams import SourceStream

COMPRESSION_SUFFIXES = ".gz", ".bgz", ".bz2", ".xz", ".zst", ".zip"
_HEAD_BYTES = 1 << 16  # the sample for format detection
_ENCODING_SAMPLE_BYTES = 200_000  # chardet's default
_START_BYTES = 1 << 21  # the sample that represents a partitioned file

# Decompression limits. Text typically compresses by a factor of 3 to 30, and a decompression bomb by 1,000 or more.
_ALWAYS_ALLOWED_BYTES = 500_000_000
_MAX_COMPRESSION_RATIO = 100
_MAX_IN_MEMORY_BYTES = 8_000_000_000


class TooLargeError(InputError):
    """A file exceeds the decompression limit."""


class Source:
    """An input file, directory or standard input. It is read and decompressed lazily.

    Parameters
    ----------
    path : str or path
        "-" is standard input.
    encoding : str, optional
        The text encoding. By default it is detected from the first 200 kB when text is first needed.
    name : str, optional
        The name in messages. The default is `path`.

    Attributes
    ----------
    path : Path or None
        None for standard input.
    name : str
    stem, suffix : str
        In lower case, without a compression suffix.
    is_folder : bool
    is_buffered : bool
        Whether the content is held in memory because it cannot be reread from `path`, as for a pipe.
    is_whole : bool
        False if it contains only some lines of its file.
    """

    is_whole = True
    lines_before = 0

    def __init__(self, path: str | os.PathLike[str], encoding: str | None = None, *, name: str | None = None) -> None:
        self.path = None if os.fspath(path) == "-" else Path(path).expanduser()
        self.name = name or ("standard input" if self.path is None else os.fspath(path))
        self.encoding = encoding
        if self.path is not None and not self.path.exists():
            raise FileNotFoundError(f"There is no file or directory {self.name}. Check the path.")
        self.is_folder = self.path is not None and self.path.is_dir()
        self.is_buffered = self.path is None or not (self.is_folder or self.path.is_file())
        self.stem, self.suffix = os.path.splitext(_remove_compression_suffix(Path(self.name).name.lower()))

    def reopen(self) -> "Source":
        """Return a copy with an absolute path and no cached content. A buffered source returns itself."""
        if self.path is None or self.is_buffered:
            return self
        return Source(os.path.abspath(self.path), self.encoding, name=self.name)

    def get_version(self) -> tuple[int, float] | None:
        """Return the current size and modification time of the file, by which a change between reads is detected."""
        return (self.path.stat().st_size, self.path.stat().st_mtime) if self.path and self.path.exists() else None

    def open(self, *, in_parts: bool = False, as_text: bool = False) -> SourceStream:
        """Open the decompressed bytes as a stream. See `SourceStream` for the parameters."""
        if self.path is None or self.is_buffered:
            buffer = io.BufferedReader(io.BytesIO(self._buffer))
            return SourceStream(self, buffer, in_parts, as_text, decompress=not isinstance(self, Excerpt))
        # A file that is opened by descriptor has no name, so xopen cannot infer the compression from a wrong suffix.
        return SourceStream(self, os.fdopen(os.open(self.path, os.O_RDONLY), "rb"), in_parts, as_text)

    @functools.cached_property
    def _buffer(self) -> bytes:
        """A pipe is buffered in memory, because detection reads its first bytes before the parser does."""
        return sys.stdin.buffer.read() if self.path is None else self.path.read_bytes()

    @functools.cached_property
    def _prefix(self) -> bytes:
        """One byte more than the encoding sample, which tells chardet that the last character may be incomplete."""
        with self.open(in_parts=True) as stream:
            return stream.read(_ENCODING_SAMPLE_BYTES + 1)

    @functools.cached_property
    def data(self) -> bytes:
        """The decompressed bytes."""
        with self.open() as stream:
            return stream.read()

    @functools.cached_property
    def size(self) -> int:
        """The stored size in bytes, before decompression. For a directory, the total over its files."""
        if self.path is None or self.is_buffered:
            return len(self._buffer)
        return sum(path.stat().st_size for path in (self.path, *self.path.rglob("*")) if path.is_file())

    def require_unpackable(self, size: int, *, in_parts: bool = False) -> None:
        """Raise `TooLargeError` if `size` decompressed bytes exceed the limit. Formats that compress call this too.

        With `in_parts`, the content is never in memory at once, so only the compression ratio is limited.
        """
        ratio_limit = _MAX_COMPRESSION_RATIO * self.size
        limit = max(
            _ALWAYS_ALLOWED_BYTES, self.size, ratio_limit if in_parts else min(ratio_limit, _MAX_IN_MEMORY_BYTES)
        )
        if size > limit:
            raise TooLargeError(
                f"Cannot read {self.name}: its {self.size:,} bytes decompress to more than the limit of {limit:,}. "
                "If that size is expected, decompress it first, or save a table as plain CSV."
            )

    @functools.cached_property
    def binary_format(self) -> signatures.Signature | None:
        """The well-known binary format of the content, if any."""
        return (
            None if self.is_folder or self.lines_before else signatures.find_signature(signatures.BINARY, self._prefix)
        )

    @functools.cached_property
    def known_format(self) -> signatures.Signature | None:
        """The well-known binary or text format of the content, if any. Such a file is not read as lines or CSV."""
        return self.binary_format or signatures.find_signature(signatures.TEXT, self.head.encode(), self.suffix)

    @functools.cached_property
    def is_output(self) -> bool:
        """Whether a run wrote this file. It is then UTF-8, and a table has no title, units or totals to skip."""
        return self.path is not None and self.stem in ("medoids", "assignments") and is_output(self.path)

    def resolve_encoding(self) -> str:
        """Return `encoding`, which is detected and stored if it is None. Raise `InputError` for a binary format.

        An ASCII sample is decoded as UTF-8, so a later byte of another encoding raises an error and is never misread.
        """
        import chardet

        if self.binary_format:
            raise self.error(f"it is {self.binary_format.name}, not text. {self.binary_format.hint}")

        encoding = (
            "utf-8"
            if self.is_output
            else self.encoding
            or chardet.detect(
                self._prefix,
                max_bytes=_ENCODING_SAMPLE_BYTES,
                encoding_era=chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME,
                exclude_encodings=["utf-7", "hz"],  # FASTQ quality strings can contain their escape sequences
            )["encoding"]
        )
        self.encoding = "utf-8" if encoding is None or encoding == "ascii" else encoding
        try:
            "a".encode(self.encoding)
        except LookupError:
            raise InputError(f"Unknown encoding {self.encoding!r}. Try utf-8, cp1252 or utf-16.") from None
        return self.encoding

    @functools.cached_property
    def utf8(self) -> bytes:
        """The text in UTF-8, with LF line endings and without a byte order mark."""
        encoding = self.resolve_encoding()
        text = self.data
        if encoding != "utf-8" or not text.isascii():
            try:
                text = text.decode(encoding).removeprefix("\ufeff").encode()
            except UnicodeError as error:
                raise self.create_decoding_error(text.count(b"\n", 0, getattr(error, "start", 0)) + 1) from None
        if b"\0" in text:
            raise self.error("it is not text. Specify --format or --encoding.")
        return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text

    @functools.cached_property
    def text(self) -> str:
        """`utf8` as a string."""
        return self.utf8.decode()

    @functools.cached_property
    def head(self) -> str:
        """The first 64 kB of the text, without leading whitespace. Empty for a directory or a binary format."""
        if self.is_folder or self.binary_format:
            return ""
        text = self._prefix[:_HEAD_BYTES].decode(self.resolve_encoding(), "ignore").removeprefix("\ufeff")
        return text.replace("\r\n", "\n").replace("\r", "\n").lstrip()

    def start(self, size: int = _START_BYTES) -> "Source":
        """Return the complete lines in the first `size` bytes as a source, without reading the rest."""
        with self.open(in_parts=True, as_text=not self.binary_format) as stream:
            data = stream.read(size)

        is_whole = len(data) < size
        if not is_whole:
            data = data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1] or data
        return Excerpt(self, data, stream.encoding, self.lines_before, is_whole and self.is_whole)

    def error(self, problem: str, line: int | None = None) -> InputError:
        """Return an error that names the file and `line`. `problem` begins in lower case and ends with a hint."""
        location = self.name if line is None else f"{self.name}, line {self.lines_before + line}"
        return InputError(f"Cannot read {location}: {problem}")

    def create_decoding_error(self, line: int | None = None) -> InputError:
        """Return the error for bytes that are invalid in `encoding`."""
        return self.error(
            f"it is not {self.encoding} text. Specify its encoding with --encoding, such as cp1252.", line
        )


class Excerpt(Source):
    """Complete lines of a file, decompressed and in memory. `error` adds `lines_before` to line numbers."""

    def __init__(
        self, parent: Source, data: bytes, encoding: str | None, lines_before: int = 0, is_whole: bool = False
    ) -> None:
        super().__init__(parent.path or "-", encoding, name=parent.name)
        self.is_buffered = True
        self.data = self._buffer = data
        self.lines_before = lines_before
        self.is_whole = is_whole


def short_names(sources: Sequence[Source], suffixes: bool = False) -> list[str]:
    """Return a unique name without spaces for each source: its stem, or else its path below the common directory.

    With `suffixes`, the file names are kept exactly.
    """
    paths = [Path(os.path.abspath(source.path or source.name)) for source in sources]
    common_directory = os.path.commonpath([path.parent for path in paths])
    choices = [[path.name for path in paths], [path.relative_to(common_directory).as_posix() for path in paths]]
    if not suffixes:
        stems = [[os.path.splitext(_remove_compression_suffix(name))[0] for name in names] for names in choices]
        choices = [["_".join(name.split()) for name in names] for names in stems + choices] + choices[-1:]
    return next(names for names in choices if len(set(names)) == len(names))


def _remove_compression_suffix(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in COMPRESSION_SUFFIXES else name
