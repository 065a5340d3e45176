"""Shards as the metric packed them, and passes in which the workers compare them with some medoids."""

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from medoidkit.collection.collection import Collection
from medoidkit.collection.gather import gather
from medoidkit.execution.evaluator import PairError
from medoidkit.execution.settings import Runtime
from medoidkit.items.containers import count
from medoidkit.plugin.metric import Items, Metric, Prepared
from medoidkit.shards.scheduling import Future
from medoidkit.shards.shards import ShardError, Shards, weights_of
from medoidkit.shards.sizes import Held
from medoidkit.threads import using_cores
from medoidkit.values.computed import ComputedValues

_ONE_AT_A_TIME = threading.Lock()  # in a worker with several threads, for a metric that is not safe in them


@dataclass(frozen=True)
class Copies(Held):
    """How the positions of a shard were merged into distinct items. `Collection` has the same fields."""

    weights: np.ndarray
    positions: np.ndarray
    inverse: np.ndarray
    item_weights: np.ndarray | None


@dataclass(frozen=True)
class PackedShard(Held):
    packed: Prepared
    copies: Copies


@dataclass(frozen=True)
class Answer(Held):
    """What a pass makes of one shard."""

    kept: Any = None
    """Stays on the worker, for later passes."""
    sent: Any = None
    """Goes to the driver."""
    pairs: int = 0
    seconds: float = 0.0


class Totals(NamedTuple):
    """For each shard, the number of its distinct items and their weight."""

    distinct: np.ndarray
    weights: np.ndarray


Step = Callable[..., Answer]
"""Takes the values of a shard's distinct items with the pass's medoids, the shard's `Copies`, and any arguments."""


class PackedShards:
    """Copies are merged within each shard.

    Attributes
    ----------
    evaluations : int
        The pairs that the workers have computed.
    seconds_a_pair : float
        The least that one has taken.
    """

    def __init__(self, shards: Shards, metric: Metric) -> None:
        self.shards = shards
        self.scheduler = shards.scheduler
        self.metric = metric
        self.evaluations = 0
        self.seconds_a_pair = np.inf

        self.futures = self.scheduler.each(_pack, shards.given, shards.given_weights, metric=metric)
        self.copies = self.scheduler.each(_copies, self.futures)  # for tasks that need not fetch the items from disk

    @functools.cached_property
    def totals(self) -> Totals:
        """To ask for these waits until all shards are packed."""
        sent = self.shards.results("Packing items", self.scheduler.each(_totals, self.copies))
        return Totals(*map(np.array, zip(*sent)))

    def compare(
        self, label: str, step: Step, pool: Collection, medoids: np.ndarray, *columns: Sequence[Any], **shared: Any
    ) -> tuple[list[Future], Iterator[Any]]:
        """One pass with these distinct candidates. Returns each shard's `Answer`, on its worker, and what it sent.

        `columns` have an argument for each shard. Of an earlier `Answer` among them, the step gets what was kept.
        """
        answers = self.scheduler.each(
            _compare,
            self.futures,
            *columns,
            step=functools.partial(step, **shared),
            medoids=self._for_sending(pool, medoids),
            runtime=self.scheduler.task_runtime,
        )
        return answers, self._sent(label, self.scheduler.each(_without_kept, answers))

    def _for_sending(self, pool: Collection, medoids: np.ndarray) -> Collection:
        """Packed anew, since a selection from packed items may hold the data of all."""
        positions = pool.positions[medoids]
        some = gather(pool.at(positions), self.metric)
        ids = None if pool.ids is None else [pool.ids[position] for position in positions.tolist()]
        return replace(some, ids=ids, drawn_from=np.array(list(map(pool.in_input, positions.tolist()))))

    def _sent(self, label: str, answers: list[Future]) -> Iterator[Any]:
        for answer in self.shards.results(label, answers):
            self.evaluations += answer.pairs
            if answer.pairs:
                self.seconds_a_pair = min(self.seconds_a_pair, answer.seconds / answer.pairs)
            yield answer.sent


# ---- On a worker ----


@contextlib.contextmanager
def turn_for(metric: Metric) -> Iterator[None]:
    """Waits until this thread may use the metric, which then keeps to it."""
    with using_cores(1), contextlib.nullcontext() if metric.thread_safe else _ONE_AT_A_TIME:
        yield


def _pack(given: Items, weights: np.ndarray | None, metric: Metric) -> PackedShard:
    with turn_for(metric):
        items = gather(given, metric, np.ones(count(given)))  # a shard's own weights may all be 0

    item_weights = weights_of(given, weights)
    merged = items.weights if item_weights is None else np.bincount(items.inverse, item_weights)
    return PackedShard(items.packed, Copies(merged, items.positions, items.inverse, item_weights))


def _copies(shard: PackedShard) -> Copies:
    return shard.copies


def _totals(copies: Copies) -> tuple[int, float]:
    return len(copies.weights), float(copies.weights.sum())


def _compare(shard: PackedShard, *arguments: Any, step: Step, medoids: Collection, runtime: Runtime) -> Answer:
    copies = shard.copies
    items = Collection(
        items=None,
        metric=medoids.metric,
        packed=shard.packed,
        item_weights=copies.weights,
        weights=copies.weights,
        positions=copies.positions,
        inverse=copies.inverse,
    )
    kept = [each.kept if isinstance(each, Answer) else each for each in arguments]

    with turn_for(items.metric), ComputedValues(items, medoids, runtime) as values:
        started = time.perf_counter()
        try:
            answer = step(values, copies, *kept)
        except PairError as error:
            words = functools.partial(error.in_words, items.metric.name, medoid=medoids.mention(error.medoid))
            raise ShardError(int(copies.positions[error.item]), words) from error.__cause__
        return replace(answer, pairs=answer.pairs + values.evaluations, seconds=time.perf_counter() - started)


def _without_kept(answer: Answer) -> Answer:
    return replace(answer, kept=None)
