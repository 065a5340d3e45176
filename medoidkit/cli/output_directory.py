"""The output directory of `cluster`. A user's file is never replaced, and one with a summary.json is complete."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from medoidkit.errors import require
from medoidkit.files.atomic_write import copy_permissions, create_staging_directory, find_existing_directory
from medoidkit.files.manifest import SUMMARY, is_unmodified, read_checksums


class OutputDirectory:
    """The directory that `-o` names. It need not exist yet."""

    def __init__(self, path: str) -> None:
        self.path = Path(path).expanduser()
        require_writable(self.path)

    def require_replaceable(self, names: Iterable[str]) -> list[Path]:
        """Return the entries that a run which writes `names` replaces. Raise if any holds a user's file."""
        with _lock_directory(self.path):
            return self._list_replaced_entries(names)

    @contextlib.contextmanager
    def stage_outputs(self) -> Iterator[Path]:
        """Yield an empty directory. Its entries, which must include the summary, then replace the previous run's."""
        with create_staging_directory(self.path) as staging_directory:
            yield staging_directory

            self.path.resolve().mkdir(parents=True, exist_ok=True)
            with _lock_directory(self.path):
                self._replace_outputs(staging_directory)

    def _replace_outputs(self, staging_directory: Path) -> None:
        """Remove the previous summary first and move the new one last, so that no summary describes a partial run."""
        names = sorted(os.listdir(staging_directory), key=lambda name: name == SUMMARY)
        replaced_entries = self._list_replaced_entries(names)
        for path in staging_directory.rglob("*"):
            copy_permissions(self.path / path.relative_to(staging_directory), path)

        for entry in replaced_entries:
            if entry.is_dir():
                shutil.rmtree(entry)
            else:
                entry.unlink(missing_ok=True)
        for name in names:
            os.replace(staging_directory / name, self.path / name)

    def _list_replaced_entries(self, names: Iterable[str]) -> list[Path]:
        """As `require_replaceable`, without the lock. The previous run's entries are included, the summary first."""
        checksums = read_checksums(self.path)
        replaced_names = {*names, *(name.partition("/")[0] for name in checksums)}
        entries = [entry for entry in self.path.glob("*") if entry.name in replaced_names]
        entries.sort(key=lambda entry: (entry.name != SUMMARY, entry.name))

        for entry in entries:
            for path in [entry, *entry.rglob("*")]:
                is_directory = path.is_dir() and not path.is_symlink()
                require(
                    is_directory or is_unmodified(self.path, path.relative_to(self.path).as_posix(), checksums),
                    f"This run would overwrite or remove {path}, which is not an unmodified output of an earlier run. "
                    "Move it, or choose another -o.",
                )
        return entries


def require_writable(directory: Path) -> None:
    """Raise unless `directory` can be created if necessary, and written to."""
    for path in [directory, *directory.parents]:
        require(path.is_dir() or not path.exists(), f"{path} is a file, and -o needs a directory there.")
    existing_directory = find_existing_directory(directory)
    require(os.access(existing_directory, os.W_OK), f"{existing_directory} is not writable. Choose another -o.")


@contextlib.contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """Hold an exclusive lock, where the file system supports one, so that concurrent runs do not mix their files."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):
                descriptor = os.open(directory, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
