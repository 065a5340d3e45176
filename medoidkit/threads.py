"""Daemon thread pool.

Numba kernels do not handle SIGINT, so they run in worker threads while the main thread waits and can raise
`KeyboardInterrupt`.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextvars import ContextVar
from functools import partial
from queue import SimpleQueue
from threading import Thread
from types import TracebackType
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

WORTH_THREADS = 1 << 24  # bytes, from which one pass over memory is shared out: about a millisecond of reading

_CORES = ContextVar("cores", default=1)


class _Request(NamedTuple):
    call: Callable[[], Any]
    future: Future[Any]


class Daemons(Executor):
    """Like ThreadPoolExecutor, except that a busy thread does not hold up the end of the program."""

    def __init__(self, size: int) -> None:
        self._queue: SimpleQueue[_Request | None] = SimpleQueue()  # None tells one thread to end
        self._threads = [Thread(target=self._work, name="medoidkit", daemon=True) for _ in range(size)]
        for thread in self._threads:
            thread.start()

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.shutdown(wait=not is_interrupt(error))

    def submit(self, function: Callable[..., T], /, *arguments: Any, **options: Any) -> Future[T]:
        future: Future[T] = Future()
        self._queue.put(_Request(partial(function, *arguments, **options), future))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Let each thread exit once the queue is empty, and join the threads if `wait` is true."""
        for _ in self._threads:
            self._queue.put(None)
        if wait:
            for thread in self._threads:
                thread.join()

    def _work(self) -> None:
        for call, future in iter(self._queue.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except BaseException as error:
                    future.set_exception(error)
            del future, call  # they may hold a whole matrix


def is_interrupt(error: BaseException | None) -> bool:
    """Whether `error` is a `KeyboardInterrupt`, `SystemExit` or the like, which must not wait for running tasks."""
    return error is not None and not isinstance(error, Exception)


def interruptibly(function: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Call a function on another thread and wait for it, so that Ctrl-C is heard meanwhile."""
    pool = Daemons(1)
    future = pool.submit(function, *arguments, **options)
    try:
        return future.result()
    finally:
        pool.shutdown(wait=future.done())
        del future  # its exception refers to this frame, which would be a reference cycle


@contextlib.contextmanager
def using_cores(n_jobs: int) -> Iterator[None]:
    """Let `map_on_cores` use so many threads, wherever this thread calls it meanwhile."""
    token = _CORES.set(n_jobs)
    try:
        yield
    finally:
        _CORES.reset(token)


def cores() -> int:
    """The `n_jobs` of the call under way."""
    return _CORES.get()


def map_on_cores(function: Callable[..., T], *arguments: Iterable[Any], most: int | None = None) -> list[T]:
    """Like `map`, on as many threads as the `n_jobs` of the call under way.

    Parameters
    ----------
    function : callable
        It should release the GIL for most of its time.
    *arguments : iterables
    most : int, optional
        A limit on the threads, for work that needs much memory.
    """
    n_threads = min(cores(), most or cores())
    if n_threads == 1:
        return list(map(function, *arguments))
    with Daemons(n_threads) as threads:
        return list(threads.map(function, *arguments))
