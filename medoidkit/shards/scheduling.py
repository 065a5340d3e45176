"""Runs a function on every shard, as tasks of a Dask cluster: the user's, or one that lasts as long as a call.

Every task is a pure function of its arguments, so Dask can run it again if a worker dies.
"""

import contextlib
import functools
import importlib.util
import itertools
import pickle
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from medoidkit.errors import InputError, require
from medoidkit.execution.progress import Progress
from medoidkit.execution.settings import Runtime
from medoidkit.execution.workers import pickled
from medoidkit.shards.sizes import teach_dask

Client: TypeAlias = Any  # distributed.Client, which is optional and slow to import
Future: TypeAlias = Any  # distributed.Future

_BATCH_SHARDS = 32  # whose results are fetched at once, since each request waits for the scheduler and a worker
_BATCH_ITEMS = 500_000  # from which a batch takes no more shards, since a result may have a line for each item
_LARGE_CALL = 10_000  # bytes, from which a call is sent once, lest the scheduler keep a copy for each shard


class Scheduler:
    """Submits one call's tasks, and lets go of all that they made when it is closed."""

    def __init__(self, client: Client, runtime: Runtime) -> None:
        self.client = client
        self.progress = Progress(runtime.progress)
        self.task_runtime = replace(runtime, n_jobs=1, executor=None, progress=False)
        self._turns = itertools.count(1)
        self._futures: weakref.WeakSet[Future] = weakref.WeakSet()

    def each(self, function: Callable[..., Any], *columns: Sequence[Any], **shared: Any) -> list[Future]:
        """Like `map`, with the same keywords in every call. A future among the arguments stands for its result.

        Later tasks go first, so that they use a shard while it is still in memory.
        """
        call = pickled(functools.partial(function, **shared))
        options = {"key": f"medoidkit_{function.__name__.lstrip('_')}", "priority": next(self._turns), "pure": False}
        with _large_graphs_allowed():
            if len(call) > _LARGE_CALL:
                call = self._owned([self.client.submit(bytes, call, priority=options["priority"], pure=False)])[0]
            return self._owned(self.client.map(_run, [call] * len(columns[0]), *columns, **options))

    def in_turn(self, calls: Sequence[Callable[[], Any]]) -> list[Future]:
        """Workers take these from first to last, so that one who reads a compressed file need never go back."""
        submit = functools.partial(self.client.submit, _run, pure=False)
        return self._owned([submit(pickled(call), priority=-turn) for turn, call in enumerate(calls)])

    def partitions(self, delayed: Sequence[Any]) -> list[Future]:
        """Compute the partitions of a Dask collection, and keep them on the workers."""
        return self._owned(self.client.compute(list(delayed)))

    def results(self, futures: Sequence[Future], sizes: Sequence[int] | None = None) -> Iterator[Any]:
        """In order, so that it is always the first failure that is raised. The bar counts their `sizes`, in items."""
        sizes = sizes or [1] * len(futures)
        for batch in batches(sizes):
            ready: list[Future] = []
            for future, size in zip(futures[batch], sizes[batch]):
                if future.exception() is not None:
                    yield from self.client.gather(ready)
                    future.result()
                self.progress.advance(size)
                ready.append(future)
            yield from self.client.gather(ready)

    def spread(self, function: Callable[[Any], Any], arguments: Sequence[Any]) -> list[Any]:
        """What a format is given to look through its files with."""
        self.progress.stage("Looking through the files", len(arguments), "parts")
        return list(self.results(self.in_turn([functools.partial(function, each) for each in arguments])))

    def close(self) -> None:
        self.progress.close()
        for future in list(self._futures):
            future.release()

    def _owned(self, futures: list[Future]) -> list[Future]:
        self._futures.update(futures)
        return futures


@contextlib.contextmanager
def scheduler_for(runtime: Runtime, processes: bool = False) -> Iterator[Scheduler]:
    """On the `executor`, or else Dask's default client, or else local workers: threads, unless `processes`."""
    require_dask("Keeping items on workers")
    from distributed import default_client

    from medoidkit.shards.local_cluster import start_local_client

    client = runtime.executor
    if client is not None and not hasattr(client, "get_executor"):
        raise InputError(f"A Dask collection runs on Dask, so executor must be a distributed.Client, not {client!r}.")
    if client is None:
        with contextlib.suppress(ValueError):
            client = default_client()

    with contextlib.ExitStack() as stack:
        if client is None:
            require(
                not processes or importlib.util.find_spec("cryptography"),
                "Authenticating local Dask workers needs the package cryptography, which is part of the extra "
                "medoidkit[dask]. Run: pip install cryptography",
            )
            client = stack.enter_context(start_local_client(runtime, processes))
        yield stack.enter_context(contextlib.closing(Scheduler(client, runtime)))


def batches(sizes: Sequence[int]) -> Iterator[slice]:
    """Runs of shards, of these sizes, whose results the driver can hold together."""
    start = 0
    items = 0
    for stop, size in enumerate(sizes, 1):
        items += size
        if items >= _BATCH_ITEMS or stop - start == _BATCH_SHARDS or stop == len(sizes):
            yield slice(start, stop)
            start = stop
            items = 0


def require_dask(purpose: str, other_cure: str = "") -> None:
    """Raise, with the command that installs it, unless Dask's scheduler is there."""
    install_command = 'pip install "dask[distributed]" cryptography'
    require(
        importlib.util.find_spec("distributed"),
        f"{purpose} needs Dask, the extra medoidkit[dask]. Run: {install_command}{other_cure}",
    )


@contextlib.contextmanager
def _large_graphs_allowed() -> Iterator[None]:
    """Dask would have large arguments scattered, but those are lost with their worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _run(call: bytes, *arguments: Any) -> Any:
    """The call comes as bytes, which Dask neither searches for keys nor opens on its scheduler."""
    teach_dask()
    return pickle.loads(call)(*arguments)
