"""The values of a metric, computed as the engine asks for them."""

import contextlib
import functools
import math
import weakref
from collections.abc import Iterator

import numpy as np

from medoidkit.collection.collection import Collection
from medoidkit.engine.arrays import Costs, Matrix
from medoidkit.engine.local.swap import largest_value
from medoidkit.engine.values import Block, Entries, Nearest, Population, Stored
from medoidkit.execution.evaluator import StaleCacheError
from medoidkit.execution.jobs import Job
from medoidkit.execution.settings import Runtime
from medoidkit.items.containers import Positions
from medoidkit.plugin.functions import PairMetric
from medoidkit.values.neighbours import Neighbours
from medoidkit.values.pairs import Pairs, require_zero
from medoidkit.values.reducers import Below, NearestFew, Ties, Whole

_WIDE_BYTES = 1 << 24  # a matrix this small keeps float64, since halving it would save no time
_FLOAT32_RANGE = 1e-12, 1e12  # typical values outside it are scaled, so that far ones have room on both sides
_STRIP = 256  # medoids that a block holds while the nearest are sought, so that it has room for a thousand items


class ComputedValues(Pairs):
    """Meets the engine's `Values`, whose docstrings say what each method gives."""

    def __init__(self, items: Collection, pool: Collection, runtime: Runtime) -> None:
        super().__init__(items, pool, runtime)
        self.memory = runtime.memory
        self.requested = 0
        self.population: Population | None = None
        self.neighbours = Neighbours(weakref.proxy(self))  # a reference cycle would keep the matrix allocated
        self.unreachable = np.inf
        self.cap = np.inf
        self._held_cap = np.inf
        self.held: Stored | None = None
        """The last values that were stored for all items. They serve every k of `choose_k`."""

    @contextlib.contextmanager
    def capped(self, cap: float) -> Iterator[None]:
        self.cap = cap
        try:
            yield
        finally:
            self.cap = np.inf

    def bytes_for(self, candidates: int, items: int) -> int:
        return candidates * items * self._narrowest_with_cap().itemsize

    def fits(self, candidates: int, items: int) -> bool:
        return self.bytes_for(candidates, items) <= self.memory

    def _narrowest_with_cap(self) -> np.dtype:
        is_fraction = self.cap < np.inf and self.cap % 1 != 0
        return np.dtype(np.float32) if is_fraction else self.narrowest_type

    @functools.cached_property
    def narrowest_type(self) -> np.dtype:
        """The type to store values in: whole numbers exactly, and others as float32."""
        sides = [self.items] if self.pool is self.items else [self.items, self.pool]
        ceilings = [self.metric.ceiling(side.packed) for side in sides]
        ceiling = max(np.inf if each is None else each for each in ceilings)
        return np.min_scalar_type(int(ceiling)) if ceiling < 1 << 32 else np.dtype(np.float32)

    def store(self, candidates: np.ndarray, items: np.ndarray | None = None, *, precise: bool = False) -> Stored:
        if items is not None:
            self.requested += self.pairs_in(len(candidates), len(items))
            return self._compute_matrix(candidates, items, precise)

        if self._held_cap != self.cap:
            self.held = None
            self._held_cap = self.cap
        if self.held is None or not np.isin(candidates, self.held.candidates, kind="table").all():
            self.held = None  # so that two are never held at once
            self.progress.stage(
                "Comparing items", self.pairs_in(len(candidates), len(self.items)), advice=self._advice()
            )
            self.held = self._compute_matrix(candidates, np.arange(len(self.items)), precise)
        return self.held

    def _advice(self) -> str:
        advice = "The method 'sampled' would compare far fewer pairs"
        if isinstance(self.metric, PairMetric) and self.pool is self.items and not self.symmetric:
            advice += ", and pair_metric(function, symmetric=True), if that holds, half as many"
        return advice

    def _compute_matrix(self, candidates: np.ndarray, items: np.ndarray, precise: bool) -> Stored:
        """Candidates that are items must be among `items`."""
        dtype = self._storage_type(len(candidates), len(items), precise)
        scale = self._scale() if dtype == np.float32 else 1.0
        matrix = np.empty((len(candidates), len(items)), dtype)

        if self.pool is self.items:
            if len(candidates) < len(items):  # they come first, so that their square can be mirrored
                items = np.append(candidates, np.setdiff1d(items, candidates, assume_unique=True))
            self.fill_own(matrix, as_span(items), by_medoid=True, scale=scale)
        else:
            self.fill(matrix, as_span(items), as_span(candidates), by_medoid=True, scale=scale)

        cap = np.inf
        if self.cap * scale < largest_value(dtype):
            cap = dtype.type(self.cap * scale).item()
            np.minimum(matrix, cap, out=matrix)
        return Stored(read_only(matrix), candidates, items, scale, rounded=dtype == np.float32, cap=cap)

    def _storage_type(self, candidates: int, items: int, precise: bool) -> np.dtype:
        dtype = self._narrowest_with_cap()
        cells = candidates * items
        what = f"{items:,} distinct items" if candidates == items else f"{items:,} items and {candidates:,} candidates"
        self.runtime.reserve(
            cells * dtype.itemsize, f"The matrix of {what}", "use method='auto', which then holds no matrix"
        )

        room_for_float64 = self.memory if precise else min(self.memory, _WIDE_BYTES)
        return np.dtype(float) if dtype == np.float32 and 8 * cells <= room_for_float64 else dtype

    def _scale(self) -> float:
        """A power of two that brings the values into the range of float32."""
        typical = self.probe().max()
        if not typical or _FLOAT32_RANGE[0] < typical < _FLOAT32_RANGE[1]:
            return 1.0
        return 2.0 ** min(1000, -math.frexp(typical)[1])

    def block(self, candidates: np.ndarray, items: np.ndarray | None = None) -> Costs:
        rows = self._request(candidates, items)
        block = np.empty((len(candidates), len(rows)))
        self.fill(block, rows, candidates, by_medoid=True)
        return self._lowered(block)

    def _lowered(self, values: Costs) -> Costs:
        if self.cap < np.inf:
            np.minimum(values, self.cap, out=values)
        return values

    def nearest(self, medoids: np.ndarray, items: np.ndarray | None = None, depth: int = 2) -> Nearest:
        reduce = NearestFew(depth, max(self.runner.width, _STRIP))
        job = Job(reduce, self._request(medoids, items), as_span(medoids.copy()), at_once=reduce.strip)
        nearest = Nearest(*self.per_item([job]))
        self._lowered(nearest.values[:, : len(medoids)])
        return nearest

    def ties(self, medoids: np.ndarray, items: np.ndarray | None = None) -> Entries:
        return self.entries([Job(Ties(), self._request(medoids, items), medoids)])

    def within(self, radius: float, candidates: np.ndarray, items: np.ndarray | None = None) -> Entries:
        return self.neighbours.within(radius, candidates, self._request(candidates, items))

    def below(self, blocks: list[Block], horizons: Costs, unit: float) -> list[Entries]:
        everyone = range(len(self.items))
        if len(blocks) > 1:
            jobs = [Job(Below(items, horizons[items], unit), items, candidates) for items, candidates in blocks]
        elif not blocks:
            jobs = []
        elif self.symmetric and len(blocks[0].candidates) == len(blocks[0].items) == len(everyone):
            jobs = self.mirrored_strips(Below(None, horizons, unit, mirrors=True), everyone, everyone)
        else:
            jobs = self.strips(Below(None, horizons, unit), as_span(blocks[0].items), blocks[0].candidates)

        self.requested += sum(len(job.items) * len(job.medoids) - job.mirrored for job in jobs)
        jobs = [job._replace(place=place) for place, job in enumerate(jobs)]
        return [Entries(*arrays) for arrays in self.in_order(jobs)]

    def known_pairs(self) -> tuple[Entries, float] | None:
        return None

    def measure(self, items: np.ndarray, candidates: np.ndarray) -> Costs:
        order = np.argsort(candidates, kind="stable")
        distinct, starts = np.unique(candidates[order], return_index=True)
        groups = np.split(items[order], starts[1:])
        jobs = [Job(Whole("float64"), group, distinct[at : at + 1], at) for at, group in enumerate(groups)]

        self.progress.stage("Measuring distances", len(items))
        values = np.empty(len(items))
        values[order] = self.per_item(jobs)[0][:, 0]
        return values

    def _request(self, candidates: np.ndarray, items: np.ndarray | None) -> Positions:
        if self.pool is self.items:
            self.probe()  # without a matrix, nothing else checks the diagonal and a claim of symmetry
        rows = range(len(self.items)) if items is None else items
        self.requested += len(candidates) * len(rows)
        return rows

    def confirm(self, items: np.ndarray, medoids: np.ndarray, distances: Costs) -> None:
        """Check the final distances of these items to these medoids, and set those of a medoid to itself to 0.

        Raises a StaleCacheError if cached values led to distances that the metric no longer gives.
        """
        is_own = (items == medoids) & (self.pool is self.items)
        if distances[items[is_own]].any():
            require_zero(distances[items[is_own]], items[is_own], self.probe())
            distances[items[is_own]] = 0

        cache = self._started and self._started.cache
        if not cache or not cache.served or is_own.all():
            return
        self.runner.cache = None
        fresh = self.measure(items[~is_own], medoids[~is_own])
        self.runner.cache = cache

        # A symmetric metric may round a pair and its mirror image differently.
        if not np.allclose(fresh, distances[items[~is_own]], rtol=1e-6, atol=0):
            cache.discard()
            raise StaleCacheError

    def make_finite(self, radius: float) -> None:
        """Before solving: give the pairs that are out of reach a value, beyond the radius. A metric has none."""

    def stranded(self, distances: Costs) -> np.ndarray:
        """Which of these distances mean that the pair is out of reach."""
        return np.zeros(len(distances), bool)


def as_span(positions: np.ndarray) -> Positions:
    """A range, where the positions are 0, 1, 2 and so on: packed items are sliced by it instead of copied."""
    is_span = positions[-1] == len(positions) - 1 and (np.diff(positions) == 1).all()
    return range(len(positions)) if is_span else positions


def read_only(matrix: np.ndarray) -> Matrix:
    """Numba compiles anew for each flag, so the engine gets only one."""
    view = np.asarray(matrix).view()
    view.flags.writeable = False
    return view
