"""Workers in other processes: our own, any Executor's or a Dask cluster's. Each worker gets the items once."""

import os
import pickle
import signal
import threading
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from medoidkit.execution.evaluator import Arrays, Evaluator
from medoidkit.execution.jobs import Call

# Dask walks through lists and sends each array in them as a frame of its own. So a task's calls travel as one string
# of bytes, and so do its results if they are more than this many. Fewer may be large, and are spared the copy.
_MOST_LOOSE_RESULTS = 16

_MOST_KEPT = 4  # evaluators in a worker; a plain Executor gives no way to tell each worker that a run is over
_WATCH_INTERVAL = 0.2  # seconds between a worker's looks at whether the driver lives
_RECOUNT_INTERVAL = 0.5  # seconds between requests to the Dask scheduler for its thread count

_RECEIVED: dict[str, Evaluator] = {}  # in a worker: each run's evaluator, by its token, oldest first


@dataclass(frozen=True)
class Reply:
    """A worker's answer to a task."""

    seconds: float = 0.0
    payload: Sequence[Arrays] | bytes = ()  # a result for each call, pickled if they are many
    needs_items: bool = False  # if so, nothing was done: the task must be sent again, with the items

    def results(self) -> Sequence[Arrays]:
        if isinstance(self.payload, bytes):
            unpickled: list[Arrays] = pickle.loads(self.payload)
            return unpickled
        return self.payload


# ---- In the driver ----


class Remote:
    """The workers of an Executor. One that has not seen the items says so, and gets them with the next try."""

    def __init__(self, executor: Executor, evaluator: Evaluator, size: int) -> None:
        self.executor = executor
        self.size = size
        self.token = f"medoidkit-{uuid.uuid4().hex}"
        self.pickled_evaluator = pickled(evaluator)

    def submit(self, calls: list[Call], with_items: bool) -> Future[Reply]:
        pickled_evaluator = self.pickled_evaluator if with_items else None
        return self.executor.submit(_perform, self.token, pickled(calls), pickled_evaluator)

    def update_size(self) -> None:
        """Set `size` to the current worker count, which is constant for an Executor."""

    def close(self) -> None:
        _forget(self.token)  # the executor may have run tasks in this very process


class Processes(Remote):
    """Our own processes, for metrics that hold the GIL. They need no `if __name__` guard, and take lambdas."""

    def __init__(self, evaluator: Evaluator, size: int) -> None:
        import loky

        self.pool = loky.ProcessPoolExecutor(
            size, initializer=_follow_driver, initargs=(os.getpid(),), env={"OMP_NUM_THREADS": "1"}
        )
        super().__init__(self.pool, evaluator, size)

    def close(self) -> None:
        self.pool.shutdown(kill_workers=True)


class Dask(Remote):
    """A Dask cluster. The items travel as a worker plugin, so that new and restarted workers get them too."""

    def __init__(self, client: Any, evaluator: Evaluator) -> None:
        from distributed import WorkerPlugin

        super().__init__(client.get_executor(pure=False), evaluator, size=1)
        self.client = client
        self._next_recount_time = time.monotonic()

        # The plugin is pickled with what it refers to, which must not be `self`.
        token = self.token
        pickled_evaluator = self.pickled_evaluator

        class Items(WorkerPlugin):
            def setup(self, worker: Any) -> None:
                _receive(token, pickled_evaluator)

            def teardown(self, worker: Any) -> None:
                _forget(token)

        client.register_plugin(Items(), name=token)

    def update_size(self) -> None:
        """Recount the cluster's threads, since workers can join or leave during a call."""
        if time.monotonic() >= self._next_recount_time:
            self.size = max(1, sum(self.client.nthreads().values()))
            self._next_recount_time = time.monotonic() + _RECOUNT_INTERVAL

    def close(self) -> None:
        self.client.unregister_worker_plugin(self.token)


def connect(executor: Any, evaluator: Evaluator, n_jobs: int) -> Remote | None:
    """The workers behind a user's Executor or Dask client; None for threads, which share our memory."""
    if isinstance(executor, ThreadPoolExecutor):
        return None
    if hasattr(executor, "get_executor"):
        return Dask(executor, evaluator)
    return Remote(executor, evaluator, getattr(executor, "_max_workers", n_jobs))


def start_processes(evaluator: Evaluator, size: int) -> Processes | None:
    """Processes of our own; None if the metric or the items cannot travel, so that the work stays here."""
    processes = None
    try:
        processes = Processes(evaluator, size)
        processes.submit([], with_items=True).result()
    except Exception:
        if processes:
            processes.close()
        return None
    return processes


def pickled(value: object) -> bytes:
    """Lambdas and classes from a notebook too."""
    import cloudpickle

    return bytes(cloudpickle.dumps(value))


# ---- In a worker ----


def _perform(token: str, pickled_calls: bytes, pickled_evaluator: bytes | None) -> Reply:
    evaluator = _RECEIVED.get(token)
    if evaluator is None:
        if pickled_evaluator is None:
            return Reply(needs_items=True)
        _make_room()
        evaluator = _receive(token, pickled_evaluator)

    calls = pickle.loads(pickled_calls)
    started = time.perf_counter()
    results = [reduce(evaluator, items, medoids) for reduce, items, medoids in calls]
    seconds = time.perf_counter() - started

    if len(results) > _MOST_LOOSE_RESULTS:
        return Reply(seconds, pickle.dumps(results, pickle.HIGHEST_PROTOCOL))
    return Reply(seconds, results)


def _receive(token: str, pickled_evaluator: bytes) -> Evaluator:
    evaluator: Evaluator = pickle.loads(pickled_evaluator)
    _RECEIVED[token] = evaluator
    return evaluator


def _forget(token: str) -> None:
    _RECEIVED.pop(token, None)


def _make_room() -> None:
    """Forget the oldest evaluators, so that one more can be kept."""
    newest_first = list(_RECEIVED)[::-1]
    for token in newest_first[_MOST_KEPT - 1 :]:
        _forget(token)


def _follow_driver(driver: int) -> None:
    """Leave Ctrl-C to the driver, which stops its workers, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(_WATCH_INTERVAL)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere a process keeps the number of its dead parent
        threading.Thread(target=watch, daemon=True).start()
