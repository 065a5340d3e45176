"""Runs jobs: serves what the cache holds, hands out the rest as tasks, and passes each result to a sink.

`cutting` decides how large the tasks are, and `placement` where they run. The clock steers both, but never the values.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TYPE_CHECKING, Any, TypeVar

from medoidkit.execution.cutting import LOCAL_TASK, Backlog, Speed, most_piece_pairs
from medoidkit.execution.evaluator import Arrays, Evaluator
from medoidkit.execution.jobs import Job, Piece, Sink, Task
from medoidkit.execution.placement import Placement
from medoidkit.execution.progress import Progress
from medoidkit.execution.settings import Runtime
from medoidkit.execution.workers import Reply
from medoidkit.threads import interruptibly

if TYPE_CHECKING:
    from medoidkit.execution.cache import Cache

T = TypeVar("T")

_LONGEST_WAIT = 0.2  # seconds; on some systems Ctrl-C is heard only between waits
_FEW_PAIRS = 1024  # a metric that is content with blocks this small may be slow over each pair


class Runner:
    """Runs one evaluator's jobs, and owns the threads or processes that this takes.

    Attributes
    ----------
    width, fewest_pairs : int
        The metric's tiling: the medoids that it likes in a block, and the fewest pairs that are worth a call.
    most_pairs : int
        About the largest block that it is asked for.
    evaluations : int
        The pairs computed so far, without mirror images and those from the cache.
    """

    def __init__(self, evaluator: Evaluator, runtime: Runtime, progress: Progress, cache: "Cache | None") -> None:
        self.evaluator = evaluator
        self.runtime = runtime
        self.progress = progress
        self.cache = cache

        self.width, self.fewest_pairs = evaluator.metric.tiling(evaluator.items)
        self.most_pairs = most_piece_pairs(self.fewest_pairs)
        self.evaluations = 0

        self._speed = Speed(self.fewest_pairs, runtime.memory)
        self._placement = Placement(evaluator, runtime)
        self._closed = threading.Event()
        self._counting = threading.Lock()

    def run(self, jobs: Sequence[Job], sink: Sink) -> None:
        """Compute all the jobs, and give every piece's result to the sink."""
        pieces = self._pieces_to_compute(jobs, sink)
        backlog = Backlog(pieces, self.fewest_pairs)
        mirrored = sum(piece.job.mirrored for piece in pieces if piece.start == 0)
        self.evaluations += sum(piece.pairs for piece in pieces if not piece.job.effort) - mirrored

        running: dict[Future[Reply], Task] = {}
        try:
            while backlog or running:
                self._hand_out(backlog, running, sink)
                if running:
                    self._collect(running, sink)
        finally:
            while running:  # keeps no reference to a failed future, whose exception refers to this frame
                running.popitem()[0].cancel()

    def here(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call the metric without workers, in a way that Ctrl-C can break off if it may take long."""
        outlasts_a_task = self._speed.pairs_per_second * LOCAL_TASK < self.fewest_pairs
        may_take_long = self.fewest_pairs <= _FEW_PAIRS and outlasts_a_task
        if may_take_long and self.evaluator.metric.thread_safe:
            return interruptibly(function, *arguments)
        return function(*arguments)

    def close(self, wait: bool = True) -> None:
        """Stop the workers. If `wait` is true, return only when the threads have finished their current blocks."""
        self._closed.set()
        self._placement.close(wait)

    def _pieces_to_compute(self, jobs: Sequence[Job], sink: Sink) -> list[Piece]:
        if self.cache is None:
            return [Piece(job, 0, len(job.items)) for job in jobs if len(job.items)]
        return [piece for job in jobs for piece in self._serve_cached(self.cache, job, sink)]

    def _serve_cached(self, cache: "Cache", job: Job, sink: Sink) -> Iterator[Piece]:
        """Give the sink what the cache holds of a job, and yield the gaps."""
        reached = 0
        for piece, arrays in cache.stored(job):
            if reached < piece.start:
                yield Piece(job, reached, piece.start)
            sink(piece, arrays)
            self.progress.advance(piece.pairs)
            reached = piece.stop

        if reached < len(job.items):
            yield Piece(job, reached, len(job.items))

    def _hand_out(self, backlog: Backlog, running: dict[Future[Reply], Task], sink: Sink) -> None:
        """Fill the workers' slots. Where workers do not pay, do one task in this thread."""
        speed = self._speed
        placement = self._placement
        seconds_left = speed.seconds_for(backlog.pairs)
        placement.start_workers_if_they_pay(speed.seconds_spent, seconds_left)
        slots = placement.slots(seconds_left, busy=bool(running))

        if slots == 0:
            task = backlog.cut(speed.next_task_pairs(backlog.pairs, slots=1, remote_workers=0))
            self._finish(task, self.here(self._perform, task, sink), sink)
            return

        while backlog and len(running) < slots:
            task = backlog.cut(speed.next_task_pairs(backlog.pairs, slots, placement.remote_workers))
            running[self._submit(task, sink)] = task

    def _collect(self, running: dict[Future[Reply], Task], sink: Sink) -> None:
        """Wait a little for tasks to end, and finish those that do."""
        wait(running, _LONGEST_WAIT, FIRST_COMPLETED)
        for task, reply in _pop_completed(running):
            if reply.needs_items:
                running[self._submit(task, sink, with_items=True)] = task
            else:
                self._finish(task, reply, sink)

    def _submit(self, task: Task, sink: Sink, with_items: bool = False) -> Future[Reply]:
        if self._placement.remote:
            return self._placement.remote.submit([piece.call for piece in task.pieces], with_items)

        assert self._placement.threads
        return self._placement.threads.submit(self._perform, task, sink)

    def _perform(self, task: Task, sink: Sink) -> Reply:
        """Do a task in this process. Each result is delivered at once, so the reply holds none."""
        started = time.perf_counter()
        for piece in task.pieces:
            if self._closed.is_set():
                break
            reduce, items, medoids = piece.call
            self._deliver(piece, reduce(self.evaluator, items, medoids), sink)
        return Reply(seconds=time.perf_counter() - started)

    def _finish(self, task: Task, reply: Reply, sink: Sink) -> None:
        for piece, arrays in zip(task.pieces, reply.results()):
            self._deliver(piece, arrays, sink)

        self._speed.record(task.pairs, reply.seconds, self._placement.remote_workers)
        self.progress.advance(sum((stop - start) * len(job.medoids) for job, start, stop in task.pieces))

    def _deliver(self, piece: Piece, arrays: Arrays, sink: Sink) -> None:
        if self.cache:
            self.cache.store(piece, arrays)
        if piece.job.effort:
            with self._counting:
                self.evaluations += int(arrays[-1][0])
        sink(piece, arrays)


def _pop_completed(running: dict[Future[Reply], Task]) -> Iterator[tuple[Task, Reply]]:
    """Remove the completed futures from `running` and yield their tasks and replies, or raise a task's exception."""
    completed = [future for future in running if future.done()]
    try:
        while completed:
            yield running.pop(completed[-1]), completed.pop().result()
    finally:
        completed.clear()  # the exception of another failed future may be the same object, which refers to this frame
