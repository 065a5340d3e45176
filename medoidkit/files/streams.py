"""Streaming decompression. The compression format is detected from the content, never from the file name."""

import contextlib
import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

_CHUNK_BYTES = 1 << 20
_ZIP_NON_DATA_MEMBER = re.compile(r"/$|\.DS_Store$|^__MACOSX/")  # directories and macOS metadata


class SourceStream(io.BufferedIOBase):
    """The decompressed bytes of a `Source`, read sequentially under its decompression limit.

    Parameters
    ----------
    source : Source
        Provides the limit, the encoding and the errors. It is not imported, because it imports this module.
    stored_file : buffered binary file
        The bytes as stored. It is closed with this stream.
    in_parts : bool
        Passed to `Source.require_unpackable`.
    as_text : bool
        Guarantee that the bytes can be split at LF. UTF-16, UTF-32, EBCDIC and ISO 2022, in which the bytes of LF and
        ESC are not those characters, are transcoded to UTF-8.
    decompress : bool
        False if `stored_file` is already decompressed.

    Attributes
    ----------
    encoding : str or None
        With `as_text`, the encoding of the returned bytes.
    offset : int
        The number of bytes returned or skipped so far.
    is_raw : bool
        Whether the bytes are returned as stored, so that `skip_to` can seek.
    """

    def __init__(
        self, source: Any, stored_file: "io.BufferedReader[Any]", in_parts: bool, as_text: bool, decompress: bool = True
    ) -> None:
        self._exit_stack = contextlib.ExitStack()
        self._source = source
        self._in_parts = in_parts
        self.stored_file = self._exit_stack.enter_context(stored_file)
        self.offset = 0
        with self._translate_errors():
            self._file = self._exit_stack.enter_context(_open_decompressor(stored_file) if decompress else stored_file)

        self.encoding = source.resolve_encoding() if as_text else None
        if self.encoding and b"\n\x1b".decode(self.encoding, "replace") != "\n\x1b":
            import pyarrow as pa

            self._file = pa.transcoding_input_stream(pa.PythonFile(self._file, "r"), self.encoding, "utf-8")
            self.encoding = "utf-8"
        self.is_raw = self._file is stored_file

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        """Return the next `size` bytes, or fewer at the end. A negative `size` reads to the end."""
        size = -1 if size is None else size
        if size < 0 and not self.is_raw:  # in chunks, so that the decompression limit applies early
            buffer = io.BytesIO()
            buffer.writelines(iter(lambda: self.read(_CHUNK_BYTES), b""))
            return buffer.getvalue()

        with self._translate_errors():
            data = self._file.read(size)
        self.offset += len(data)
        self._source.require_unpackable(self.offset, in_parts=self._in_parts)
        return data

    read1 = read

    def skip_to(self, offset: int) -> None:
        """Advance to `offset`, which must be at least `self.offset`."""
        if self.is_raw:
            self.offset = self._file.seek(offset)
        while self.offset < offset and self.read(min(_CHUNK_BYTES, offset - self.offset)):
            pass

    def close(self) -> None:
        self._exit_stack.close()
        super().close()

    @contextlib.contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Re-raise the exceptions of decompressors and decoders as an `InputError` that names the source."""
        try:
            yield
        except UnicodeError:
            raise self._source.create_decoding_error() from None
        except MemoryError:
            raise
        except Exception as error:  # the decompressors share no exception class
            raise self._source.error(f"it is truncated or corrupt ({error}). Get a complete copy.") from None


def _open_decompressor(stored_file: "io.BufferedReader[Any]") -> IO[bytes]:
    """Open the only member of a zip archive, or let xopen detect the compression. An .npz archive stays as it is."""
    from xopen import xopen

    if stored_file.peek().startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(stored_file)
        members = [name for name in archive.namelist() if not _ZIP_NON_DATA_MEMBER.search(name)]
        if len(members) == 1 and not members[0].endswith(".npy"):
            return archive.open(members[0])
        stored_file.seek(0)
    return xopen(stored_file, "rb", threads=0)
