"""Turns requests for the pairs of two collections into jobs, runs them, and puts their results together."""

from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Self

import numpy as np

from medoidkit.collection.collection import Collection
from medoidkit.engine.values import Entries
from medoidkit.errors import InputError
from medoidkit.execution.evaluator import Arrays, Evaluator, PairError
from medoidkit.execution.jobs import Job, Piece
from medoidkit.execution.progress import Progress
from medoidkit.execution.runner import Runner
from medoidkit.execution.settings import Runtime
from medoidkit.items.containers import Positions
from medoidkit.jit.tiles import copy_into
from medoidkit.plugin.laws import is_rounding, noise, not_zero, some_rows
from medoidkit.threads import is_interrupt
from medoidkit.values.reducers import Whole

Reducer = Callable[[Evaluator, Positions, Positions], Arrays]

_PROBED = 5  # items whose pairs are computed first, to check a claim of symmetry and to see the scale of the values
_MIRROR_ROUNDING = 1e-6  # how far the two ways round of a symmetric metric may differ, as a share
_VALIDATION_GROUPS = 32  # into which the validation sample of the cache divides the items
_WIDEST_STRIP = 1024  # medoids of a job with few items


class Pairs:
    """Use it in a `with` block, which ends its workers and words its errors. Positions count distinct items."""

    def __init__(self, items: Collection, pool: Collection, runtime: Runtime) -> None:
        self.items = items
        self.pool = pool
        """The candidates, or the medoids. It is `items` itself where they are chosen among the items."""
        self.runtime = runtime
        self.metric = items.metric
        self.symmetric = pool is items and self.metric.is_symmetric(items.packed)
        self.progress = Progress(runtime.progress)
        self.evaluator = Evaluator(self.metric, items.packed, pool.packed)
        self._started: Runner | None = None
        self._probe: np.ndarray | None = None
        self._checks = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.progress.close()
        if self._started:
            self._started.close(wait=not is_interrupt(error))
        if isinstance(error, PairError):
            item = self.items.mention(error.item)
            medoid = self.pool.mention(error.medoid)
            raise InputError(error.in_words(self.metric.name, item, medoid)) from error.__cause__

    @property
    def evaluations(self) -> int:
        """The pairs computed so far."""
        return self._checks + (self._started.evaluations if self._started else 0)

    @property
    def runner(self) -> Runner:
        if self._started is None:
            self._started = Runner(self.evaluator, self.runtime, self.progress, cache=None)
            if self.runtime.cache is not None:
                from medoidkit.execution.cache import Cache

                self._started.cache = Cache(self.runtime.cache, self.evaluator, self._compute_validation_sample())
        return self._started

    def _compute_validation_sample(self) -> np.ndarray:
        """Compute one distance from every item and one to every candidate, always for the same pairs."""
        random = np.random.default_rng(0)
        item_order = random.permutation(len(self.items))
        candidate_order = item_order if self.pool is self.items else random.permutation(len(self.pool))
        item_groups = np.array_split(item_order, min(_VALIDATION_GROUPS, len(item_order)))
        candidate_groups = np.array_split(candidate_order, min(_VALIDATION_GROUPS, len(candidate_order)))

        # Each group is paired with one member of another group, since an item's distance to itself is always 0.
        reducer = Whole("float64")
        jobs = []
        for index, items in enumerate(item_groups):
            jobs.append(Job(reducer, items, candidate_groups[(index + 1) % len(candidate_groups)][:1]))
        for index, candidates in enumerate(candidate_groups):
            item = item_groups[(index - 1) % len(item_groups)][-1:]
            jobs += [Job(reducer, candidates, item)] if self.symmetric else self.strips(reducer, item, candidates)

        blocks = self.in_order([job._replace(place=index) for index, job in enumerate(jobs)])
        return np.concatenate([block.ravel() for (block,) in blocks])

    def pairs_in(self, candidates: int, items: int) -> int:
        """The pairs of so many items with candidates that, under symmetry, are among them."""
        return candidates * items - (candidates * (candidates - 1) // 2 if self.symmetric else 0)

    def probe(self) -> np.ndarray:
        """A few values from all through the collection, checked for a zero diagonal and any claimed symmetry."""
        if self._probe is None:
            items = _spread(len(self.items))
            candidates = _spread(len(self.pool))
            self._probe = self.runner.here(self.evaluator.block, items, candidates).astype(float)
            self._checks += self.pairs_in(len(candidates), len(items))
            if self.pool is self.items:
                require_zero(self._probe.diagonal(), items, self._probe)
            if self.symmetric:
                _require_symmetric(self._probe, items)
        return self._probe

    def fill(
        self, out: np.ndarray, items: Positions, medoids: Positions, *, by_medoid: bool, scale: float = 1.0
    ) -> None:
        """Compute a rectangle into `out[medoid, item]`, or else `out[item, medoid]`."""

        def place(piece: Piece, arrays: Arrays) -> None:
            if by_medoid:
                copy_into(out, piece.job.place, piece.start, arrays[0].T)
            else:
                copy_into(out, piece.start, piece.job.place, arrays[0])

        self.runner.run(self.strips(Whole(out.dtype.name, scale), items, medoids), place)

    def fill_own(self, out: np.ndarray, items: Positions, *, by_medoid: bool, scale: float = 1.0) -> None:
        """As `fill`, where the medoids are the first of the items. Their own values are checked, and set to 0."""
        medoids = items[: min(out.shape)]
        if self.symmetric:
            self._fill_mirrored(out, items, medoids, scale)
        else:
            self.fill(out, items, medoids, by_medoid=by_medoid, scale=scale)

        if out.diagonal().any():
            require_zero(out.diagonal() / scale, medoids, some_rows(out) / scale)
            np.fill_diagonal(out, 0)

    def _fill_mirrored(self, out: np.ndarray, items: Positions, medoids: Positions, scale: float) -> None:
        """Into `out[medoid, item]`, which is also `out[item, medoid]` if it is square."""
        jobs = self.mirrored_strips(Whole(out.dtype.name, scale), items, medoids)

        def place(piece: Piece, arrays: Arrays) -> None:
            block = arrays[0]
            corner = piece.job.place
            first = corner + piece.start
            copy_into(out, corner, first, block.T)

            in_corner = max(0, len(piece.job.medoids) - piece.start)
            mirror_image = block[in_corner : max(0, len(medoids) - first)]
            if len(mirror_image):
                copy_into(out, first + in_corner, corner, mirror_image)

        self.runner.run(jobs, place)
        if out.dtype.kind == "f" and len(jobs[0].medoids) > 1:
            for job in jobs:  # a symmetric metric may still round the two ways differently
                span = slice(job.place, job.place + len(job.medoids))
                corner = out[span, span]
                np.minimum(corner, corner.T, out=corner)

    def strips(self, reduce: Reducer, items: Positions, medoids: Positions) -> list[Job]:
        """Jobs of a few medoids each, whose `place` is that of their first medoid."""
        width = self.runner.width
        if width > 1:
            width = max(width, min(_WIDEST_STRIP, self.runner.fewest_pairs // len(items)))
        return [Job(reduce, items, medoids[start : start + width], start) for start in range(0, len(medoids), width)]

    def mirrored_strips(self, reduce: Reducer, items: Positions, medoids: Positions) -> list[Job]:
        """As `strips`, where the medoids are the first of the items. Each job starts at its corner of the diagonal."""
        self.probe()
        jobs = []
        for start in range(0, len(medoids), self.runner.width):
            strip = medoids[start : start + self.runner.width]
            jobs.append(Job(reduce, items[start:], strip, start, mirrored=len(strip) * (len(strip) - 1) // 2))
        return jobs

    def per_item(self, jobs: Sequence[Job]) -> Arrays:
        """Run jobs whose arrays have an entry for each item, and join them in the order of their places."""
        return tuple(map(np.concatenate, zip(*self.in_order(jobs))))

    def in_order(self, jobs: Sequence[Job]) -> list[Arrays]:
        """Run jobs, and give their pieces' results in the order of their places and items."""
        found: dict[tuple[int, int], Arrays] = {}

        def keep(piece: Piece, arrays: Arrays) -> None:
            found[piece.job.place, piece.start] = arrays

        self.runner.run(jobs, keep)
        return [found[key] for key in sorted(found)]

    def entries(self, jobs: Sequence[Job], check: Callable[[int], None] | None = None) -> Entries:
        """Run jobs that give rows, columns and values. `check` is told how many have been found so far.

        The entries hold items, and their medoids' places: the job's `place` plus the column.
        """
        parts: list[Entries] = []
        found = [0]

        def keep(piece: Piece, arrays: Arrays) -> None:
            rows, columns, values = arrays[:3]
            items = piece.job.items[piece.start : piece.stop]
            items = rows + items.start if isinstance(items, range) else items[rows]
            parts.append(Entries(items.astype(np.uint32), (columns + piece.job.place).astype(np.uint32), values))
            if check:
                found[0] += len(rows)  # threads may lose an update, which only delays the check
                check(found[0])

        self.runner.run(jobs, keep)
        return Entries.joined(parts)


def require_zero(values: np.ndarray, items: Positions, rows: np.ndarray) -> None:
    """Raise unless the values of these items with themselves are zero but for rounding, beside some of their rows."""
    worst = int(values.argmax())
    if values[worst] > 0 and not is_rounding(values[worst], rows):
        raise PairError(items[worst], items[worst], not_zero(values[worst]))


def _require_symmetric(block: np.ndarray, items: np.ndarray) -> None:
    excess = np.where(block == block.T, 0, block) - block.T * (1 + _MIRROR_ROUNDING)
    if excess.max() > noise(block.max()):
        i, j = divmod(int(excess.argmax()), len(items))
        problem = f"is {block[i, j]:g}, and {block[j, i]:g} the other way round. Do not declare it symmetric."
        raise PairError(items[i], items[j], problem)


def _spread(size: int) -> np.ndarray:
    return np.array(sorted({(size - 1) * step // (_PROBED - 1) for step in range(_PROBED)}))
