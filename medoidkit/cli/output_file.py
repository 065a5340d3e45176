"""The single output file of `assign` and `distances`: overwrite protection, and escaping on a terminal."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, cast

from medoidkit.cli.output_directory import require_writable
from medoidkit.display import escape_lines
from medoidkit.errors import require
from medoidkit.files.manifest import compute_checksum, is_output
from medoidkit.files.writing import atomically


def require_replaceable(path: Path, force: bool, is_earlier_output: Callable[[Path], bool]) -> None:
    """Raise unless `path` is new, empty or an earlier output, or `force` is set. A saved run is never replaced."""
    require(not is_output(path.resolve()), f"Writing {path} would overwrite part of a saved run. Choose another -o.")
    if path.is_file() or not path.exists():
        require_writable(path.resolve().parent)
    if path.is_file() and path.stat().st_size:
        require(
            force or is_earlier_output(path),
            f"Writing {path} would overwrite a file that is not an earlier output of this command. "
            "Choose another -o, or pass --force to replace it.",
        )


def record_output(path: Path) -> None:
    """Store the checksum of an output whose content does not identify its writer, for `is_recorded_output`."""
    if path.is_file():
        with contextlib.suppress(OSError, RuntimeError):  # without a writable home directory, a rerun needs --force
            record_path = _get_record_path(path)
            record_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            record_path.write_text(compute_checksum(path))


def is_recorded_output(path: Path) -> bool:
    """Whether `path` is unmodified since `record_output`."""
    try:
        return _get_record_path(path).read_text() == compute_checksum(path)
    except (OSError, RuntimeError):
        return False


def _get_record_path(path: Path) -> Path:
    cache_directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache_directory / "medoidkit-outputs" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


@contextlib.contextmanager
def open_text_output(output: str) -> Iterator[IO[str]]:
    """As `atomically`. On a terminal, control characters other than the line feed are escaped."""
    with atomically(output) as file:
        yield cast(IO[str], _TerminalWriter(file)) if file.isatty() else file


class _TerminalWriter:
    def __init__(self, terminal: IO[str]) -> None:
        self._terminal = terminal

    def write(self, text: str) -> int:
        return self._terminal.write(escape_lines(text))
