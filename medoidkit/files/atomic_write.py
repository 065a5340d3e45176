"""Atomic output: write to a temporary directory on the destination's file system, then `os.replace`."""

import contextlib
import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PREFIX = ".medoidkit-"


@contextlib.contextmanager
def create_staging_directory(destination: Path) -> Iterator[Path]:
    """Yield a private temporary directory from which files can be renamed to `destination`."""
    parent = find_existing_directory(destination)
    with add_path_to_errors(destination), tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as directory:
        yield Path(directory)


@contextlib.contextmanager
def add_path_to_errors(destination: Path) -> Iterator[None]:
    """Raise an `OSError` that names no path, or a temporary one, again with `destination` as its filename."""
    try:
        yield
    except OSError as error:
        if error.filename is not None and _PREFIX not in str(error.filename):
            raise
        raise OSError(error.errno or errno.EIO, error.strerror or str(error), str(destination)) from error


def find_existing_directory(path: Path) -> Path:
    """Return the resolved `path` if it is a directory, and otherwise its nearest ancestor that exists."""
    return next(filter(Path.is_dir, [path.resolve(), *path.resolve().parents]))


def copy_permissions(source: Path, destination: Path) -> None:
    """Copy the mode and group of `source` as far as permitted, so that replacing a private file does not expose it."""
    with contextlib.suppress(OSError):  # `source` may not exist, and some file systems have no modes
        shutil.copymode(source, destination)
        if sys.platform != "win32":
            os.chown(destination, -1, source.stat().st_gid)
