"""Where and within what limits values are computed. Only `memory` can affect a result."""

import os
import re
from dataclasses import dataclass
from typing import Any

from medoidkit.errors import InputError, require
from medoidkit.options import is_number, is_whole

_UNITS = ("", "K", "M", "G", "T")
_SIZE = re.compile(r"\s*(?P<number>\d*\.?\d+)\s*(?P<unit>[KMGT]?)(?P<binary>I?)B?\s*")
_MOST_BYTES = 1 << 62  # stands for an infinite budget, and still fits a 64-bit integer


@dataclass(frozen=True)
class Runtime:
    """The settings of a run. `checked` makes them from what a user passed.

    Attributes
    ----------
    n_jobs : int
        The threads or processes to use, at least 1.
    memory : int
        The budget, in bytes.
    cache : path or None
        The folder that keeps finished pieces.
    executor : concurrent.futures.Executor, distributed.Client or None
        The user's workers, in place of our own.
    progress : bool or None
        Whether to show a bar; None shows one in terminals and notebooks.
    """

    n_jobs: int
    memory: int
    cache: str | os.PathLike[str] | None = None
    executor: Any = None
    progress: bool | None = None

    @classmethod
    def checked(
        cls, n_jobs: Any = None, memory: Any = "2GB", cache: Any = None, executor: Any = None, progress: Any = None
    ) -> "Runtime":
        require(
            n_jobs is None or (is_whole(n_jobs) and n_jobs != 0),
            f"n_jobs must be a number of cores, or None for all; not {n_jobs!r}.",
        )
        require(
            executor is None or hasattr(executor, "submit"),
            f"executor must be a distributed.Client or a concurrent.futures.Executor, not {executor!r}.",
        )
        require(cache is None or isinstance(cache, str | os.PathLike), f"cache must be a folder, not {cache!r}.")

        return cls(_count_workers(n_jobs), _parse_bytes(memory), cache, executor, progress)

    def reserve(self, size: float, what: str, way_out: str) -> None:
        """Refuse to go on if `size` bytes exceed the budget."""
        if size > self.memory:
            raise InputError(
                f"{what} needs {format_bytes(size)}, more than memory={format_bytes(self.memory)}. "
                f"Raise memory (--memory), or {way_out}."
            )


def _count_workers(n_jobs: int | None) -> int:
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)

    from loky import cpu_count  # respects CPU affinity and cgroup quotas; imported late to keep start-up short

    # As in joblib, -1 is every core and -2 all but one.
    return max(1, int(cpu_count() + 1 + (n_jobs or -1)))


def _parse_bytes(memory: Any) -> int:
    """The bytes in a number, or in a size such as "2GB" or "512 MiB"."""
    if isinstance(memory, str) and (match := _SIZE.fullmatch(memory.upper())):
        base = 1024 if match["binary"] else 1000
        memory = float(match["number"]) * base ** _UNITS.index(match["unit"])

    require(is_number(memory) and memory >= 1, f"memory must be a size such as '2GB' or '500MB', not {memory!r}.")
    return int(min(memory, _MOST_BYTES))


def format_bytes(size: float) -> str:
    """A size for people to read, such as "1.5 GB"."""
    digits = len(str(int(size)))
    power = min((digits - 1) // 3, len(_UNITS) - 1)
    return f"{size / 1000**power:.3g} {_UNITS[power]}B"
