"""Decides where tasks run: in the calling thread, on threads or on other processes. Workers start once they pay."""

from concurrent.futures import Executor

from medoidkit.execution import workers
from medoidkit.execution.cutting import SHORTEST_TASK
from medoidkit.execution.evaluator import Evaluator
from medoidkit.execution.settings import Runtime
from medoidkit.threads import Daemons

# Seconds of work for one core.
_WORTH_THREADS = 2 * SHORTEST_TASK  # still to do, from which threads are used
_WORTH_PROCESSES = 3.0  # in all, from which processes are started
_TRUSTED_TIMING = 0.2  # that must have been done before the forecast is trusted with that

_TASKS_PER_WORKER = 2  # one runs and one waits, so that no worker is idle between tasks


class Placement:
    """The workers of one runner.

    Attributes
    ----------
    remote : workers.Remote or None
        Workers in other processes. If there are any, they get every task.
    threads : Executor or None
        Threads of this process: our own, or the user's.
    """

    def __init__(self, evaluator: Evaluator, runtime: Runtime) -> None:
        self._evaluator = evaluator
        self._runtime = runtime
        self._may_start_workers = runtime.n_jobs > 1 and runtime.executor is None

        self.remote: workers.Remote | None = None
        self.threads: Executor | None = None
        if runtime.executor is not None:
            self.remote = workers.connect(runtime.executor, evaluator, runtime.n_jobs)
            if self.remote is None and evaluator.metric.thread_safe:
                self.threads = runtime.executor

    @property
    def remote_workers(self) -> int:
        return self.remote.size if self.remote else 0

    def start_workers_if_they_pay(self, seconds_spent: float, seconds_left: float) -> None:
        """Start threads or, for a metric that cannot use them, processes. That is tried only once."""
        if not self._may_start_workers:
            return

        if self._evaluator.metric.thread_safe:
            if seconds_left > _WORTH_THREADS:
                self._may_start_workers = False
                self.threads = Daemons(self._runtime.n_jobs)
        elif seconds_spent > _TRUSTED_TIMING and seconds_spent + seconds_left > _WORTH_PROCESSES:
            self._may_start_workers = False
            self.remote = workers.start_processes(self._evaluator, self._runtime.n_jobs)

    def slots(self, seconds_left: float, busy: bool) -> int:
        """How many tasks to keep under way; 0 to work in the calling thread. `busy` says that some are under way."""
        if self.remote:
            self.remote.update_size()
            return _TASKS_PER_WORKER * self.remote.size + 1

        asked_for = self._runtime.executor is not None
        if self.threads and (asked_for or busy or seconds_left > _WORTH_THREADS):
            return _TASKS_PER_WORKER * self._runtime.n_jobs
        return 0

    def close(self, wait: bool) -> None:
        """Stop the workers that this object started, and join its threads if `wait` is true."""
        if self.remote:
            self.remote.close()
        if self.threads and self.threads is not self._runtime.executor:
            self.threads.shutdown(wait)
