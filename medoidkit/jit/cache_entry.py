"""One file of the kernel cache. It extends Numba's private classes, so `cache` imports it under a guard."""

import contextlib
import stat
import sys
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.core import caching
from numba.core.runtime import rtsys


class _CacheFile(caching.IndexDataCacheFile):
    """Treats an unreadable index or data file as a cache miss. The next save replaces it."""

    def _load_index(self) -> Any:
        load_index = super()._load_index
        try:
            return load_index()
        except Exception:  # unpickling a damaged file can raise any exception
            return {}

    def _load_data(self, name: str) -> Any:
        load_data = super()._load_data
        try:
            return load_data(name)
        except Exception:
            return None


class Entry(caching.FunctionCache):
    """The machine code of one signature. A new stamp overwrites the old code, so edits leave no litter."""

    def __init__(self, function: FunctionType, name: str, stamp: str) -> None:
        super().__init__(function)
        if not hasattr(super(), "_index_key") or not hasattr(self, "_cache_file"):
            raise AttributeError("Numba would pass over the stamp, and might load stale code.")

        _restrict_to_owner(Path(self._cache_path))
        self._stamp = stamp
        module = Path(function.__code__.co_filename).stem
        python = sys.implementation.cache_tag
        self._base = f"{module}.{function.__name__}-{name}.{python}"
        self._cache_file = _CacheFile(self._cache_path, self._base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it needs to compile, which takes a third of a second.
        # Finished code needs only its allocator.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # such as a full disk: the next process compiles again
            # Numba writes the index before the code, so for a moment the new stamp would lead to the old code.
            if not self._cache_file._load_index():
                for stale in Path(self._cache_path).glob(f"{self._base}.*.nbc"):
                    stale.unlink(missing_ok=True)
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[str, Any]:
        return self._stamp, codegen.magic_tuple()


def _restrict_to_owner(directory: Path) -> None:
    """Set mode 0700, since cache files are unpickled. Raise `PermissionError` if another user owns `directory`.

    A `__pycache__` directory keeps its mode, as Python already trusts the bytecode in it.
    """
    if directory.name != "__pycache__" and stat.S_IMODE(directory.stat().st_mode) != 0o700:
        directory.chmod(0o700)
