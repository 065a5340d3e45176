"""`cluster` for items that stay on Dask's workers.

The method runs in the driver, as it does for any items, on a *panel*: a weighted sample whose size depends on k and not
on the items' number. Where it would look at all items, its values ask the workers for sums. Under a radius, it runs on
one batch after another.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from medoidkit.api.shardable import require_shardable
from medoidkit.api.task import Request, Task
from medoidkit.collection.candidates import Candidates, require_k
from medoidkit.collection.collection import Collection
from medoidkit.collection.gather import gather_candidates, gather_with_candidates
from medoidkit.engine.assignment import Assignment
from medoidkit.engine.problem import Solution
from medoidkit.engine.sampling.heavy_items import HEAVY_ITEM_BUDGET_FRACTION, find_heavy_items
from medoidkit.errors import InputError, require
from medoidkit.items.index import get_index
from medoidkit.methods import Sampled
from medoidkit.plugin.defaults import Unnamed
from medoidkit.plugin.precomputed import Precomputed
from medoidkit.plugin.registry import as_metric
from medoidkit.results.clustering import Clustering
from medoidkit.results.outcome import Outcome
from medoidkit.results.sharded import ShardedClustering
from medoidkit.shards.constraints import Constraints, places_in
from medoidkit.shards.fitting import fit_on_sample
from medoidkit.shards.heavy_items import find_nearest_allowed
from medoidkit.shards.labelling import Labelled, Medoids, label
from medoidkit.shards.leading import Reach
from medoidkit.shards.packing import PackedShards
from medoidkit.shards.panel import Drawn, draw_by_cost, draw_by_weight, panel_size
from medoidkit.shards.population import ShardPopulation
from medoidkit.shards.recentring import recentred
from medoidkit.shards.scheduling import Future
from medoidkit.shards.shards import Shards, as_shards
from medoidkit.values.tolerance import compute_inclusion_radius

_FITTED = 20_000  # items of the sample that the metric is fitted on
_WORTH_SENDING = 2e-8  # seconds that a pair must take for the workers to compute the panel's too
_FEW = 128  # medoids, beyond which they are recentred on all items
_CHECKS = 100  # pairs left for the checks that are made of any metric


def cluster_shards(
    items: Any, metric: Any, weights: Any, candidates: Any, request: Request, began: float
) -> Clustering:
    """The arguments are those of `cluster`."""
    require_shardable(request.method, request.objective, "Fetch the items with .compute()")
    is_named = metric is not None and not isinstance(metric, Unnamed)
    if is_named and isinstance(as_metric(metric), Precomputed):
        raise InputError("A given matrix cannot stay on Dask's workers. Pass matrix.compute(), or a memory map.")
    for k in request.ks:
        require_k(k)

    with as_shards(items, request.runtime) as shards:
        if weights is not None:
            shards.weigh(weights)
        if len(shards) > panel_size(shards, request.k, request.runtime.memory):
            return _Run(shards, metric, candidates, request, began).result(items)

        # The panel would hold them all.
        everyone = np.arange(len(shards))
        given = shards.take(everyone)
        with shards.locating(everyone):
            collection, pool = gather_with_candidates(given, candidates, metric, shards.weights)
    return Clustering(Task(collection, pool, request).outcome(began), get_index(items))


class _Run:
    """For more items than a panel holds."""

    def __init__(self, shards: Shards, metric: Any, candidates: Any, request: Request, began: float) -> None:
        self.shards = shards
        self.request = request
        self.began = began
        self.random = np.random.default_rng(request.seed)
        self.radius = np.inf if request.radius is None else request.radius
        self.size = panel_size(shards, request.k, request.runtime.memory)
        self.evaluations = 0

        self.named = Constraints(len(shards))
        if candidates is None:
            start = request.method.given_start if request.method else None
            self.named = Constraints(len(shards), request.keep, request.exclude, start)
        require(
            request.k or not len(self.named.exclude),
            "With max_distance alone, items on Dask's workers take no exclude. Pass the allowed ones as candidates.",
        )

        self.sample = fit_on_sample(shards, metric, min(_FITTED, self.size), self.random)
        self.metric = self.sample.metric
        self.pool = None if candidates is None else gather_candidates(candidates, self.metric)
        self.packed = PackedShards(shards, self.metric)
        self.inclusion_radius = compute_inclusion_radius(request.radius, self.sample, self.pool or self.sample)

    def result(self, items: Any) -> Clustering:
        outcome, labelled = self._for_k() if self.request.k else self._within_radius()
        farthest = None
        if len(labelled.farthest):
            farthest = self._collect(Drawn(labelled.farthest, np.ones(len(labelled.farthest))))
        return ShardedClustering(self._for_all(outcome, labelled), items, labelled, farthest)

    def _for_k(self) -> tuple[Outcome, Labelled]:
        request = self.request
        has_budget = isinstance(request.method, Sampled) and request.method.max_evaluations is not None
        if has_budget:
            drawn = draw_by_weight(self.packed, self.size, self.random)
        else:
            drawn = draw_by_cost(self.packed, self.size, self.random, self.sample, request.k)
        panel = self._collect_panel(drawn.including(self.named.needed(request.k, self.random)))

        task = self._task(panel, self._within_budget(panel) if has_budget else request)
        population = ShardPopulation(self.packed, task.candidates.pool, self.radius)
        outcome = task.outcome(self.began, None if has_budget else population)
        self.evaluations += outcome.evaluations

        medoids = _medoids(task.candidates, outcome.solution.medoids)
        if outcome.method != Sampled().name or request.k <= _FEW or has_budget or self.pool is not None:
            return outcome, self._label_items(medoids, population.states_if_cheap(medoids.candidates))

        states = population.states(medoids.candidates)
        moved = recentred(self.packed, medoids.positions, states, self.named, self.radius)
        return self._labelled_with(outcome, drawn, moved, known=None)

    def _collect_panel(self, drawn: Drawn) -> Collection:
        """Collect the drawn items, and the nearest allowed items of those that are heavy but cannot be medoids."""
        panel = self._collect(drawn)
        if self.pool is not None:  # the driver holds every candidate
            return panel

        candidates = Candidates(panel, panel, exclude=self.named.excluded_in(panel))
        heavy_items = find_heavy_items(panel.weights, candidates.fit, self.request.k, self._get_max_heavy_count(panel))
        if not len(heavy_items):
            return panel
        return self._collect(drawn.including(find_nearest_allowed(self.packed, panel, heavy_items, self.named.exclude)))

    def _get_max_heavy_count(self, panel: Collection) -> float:
        """Return how many heavy items `max_evaluations` allows to be compared with all items."""
        method = self.request.method
        if not isinstance(method, Sampled) or method.max_evaluations is None:
            return np.inf
        optional_pairs = max(0, method.max_evaluations - self._count_required_pairs(panel))
        return HEAVY_ITEM_BUDGET_FRACTION * optional_pairs / self.packed.totals.distinct.sum()

    def _count_required_pairs(self, panel: Collection) -> int:
        k = self.request.k
        return k * (int(self.packed.totals.distinct.sum()) + len(panel) + k) + _CHECKS

    def _within_budget(self, panel: Collection) -> Request:
        """One pass assigns all items, and the panel gets the pairs that are left."""
        method = self.request.method
        assert isinstance(method, Sampled) and method.max_evaluations
        k = self.request.k
        distinct = int(self.packed.totals.distinct.sum())
        least = self._count_required_pairs(panel)
        require(
            method.max_evaluations >= least,
            f"max_evaluations={method.max_evaluations:,} cannot even assign {distinct:,} items and their sample to "
            f"{k} medoids. Allow at least {least:,}.",
        )
        remaining_pairs = method.max_evaluations - k * distinct - self.packed.evaluations
        return replace(self.request, method=replace(method, max_evaluations=remaining_pairs))

    def _within_radius(self) -> tuple[Outcome, Labelled]:
        reach = Reach(self.packed, self.inclusion_radius, are_candidates=self.pool is None)
        found: list[np.ndarray] = []  # the positions of each batch's medoids, or the separate candidates that they are
        while drawn := reach.next_batch(max(self.size, reach.k), self.random):
            if not drawn.weights.any():
                drawn = drawn._replace(weights=np.ones(len(drawn.weights)))
            batch = self._collect(drawn if found else drawn.including(self.named.keep))
            task = self._task(batch, self.request, keeps=not found)
            outcome = task.outcome(self.began)
            self.evaluations += outcome.evaluations

            reach.add(task.candidates.pool, outcome.solution.medoids)
            medoids = _medoids(task.candidates, outcome.solution.medoids)
            found.append(medoids.positions if self.pool is None else medoids.candidates)

        drawn = draw_by_weight(self.packed, len(self.sample.inverse), self.random)
        outcome = replace(outcome, solution=outcome.solution._replace(rounds=len(found)))
        return self._labelled_with(outcome, drawn, np.concatenate(found), reach.ties)

    def _labelled_with(
        self, outcome: Outcome, drawn: Drawn, chosen: np.ndarray, known: list[Future] | None
    ) -> tuple[Outcome, Labelled]:
        """For medoids that are not the outcome's own: their positions, or the separate candidates that they are."""
        positions = np.append(chosen, self.named.keep) if self.pool is None else chosen[:0]
        sample = self._collect(drawn.including(positions))
        candidates = self._task(sample, self.request).candidates
        if self.pool is None:
            chosen = sample.inverse[places_in(sample, chosen)]

        outcome = replace(
            outcome,
            items=sample,
            candidates=candidates,
            problem=replace(outcome.problem, weights=sample.weights),
            solution=Solution(chosen, rounds=outcome.solution.rounds),
            assignment=outcome.assignment._replace(tied=chosen[:0]),
        )
        return outcome, self._label_items(_medoids(candidates, chosen), known)

    def _label_items(self, medoids: Medoids, known: list[Future] | None) -> Labelled:
        return label(self.packed, medoids, self.radius, self.inclusion_radius, known)

    def _collect(self, drawn: Drawn) -> Collection:
        return replace(self.shards.collect(*drawn, self.metric), notes=self.sample.notes)

    def _task(self, items: Collection, request: Request, keeps: bool = True) -> Task:
        """With the user's positions turned into those of these items."""
        is_slow = np.inf > self.packed.seconds_a_pair > _WORTH_SENDING
        executor = self.shards.scheduler.client if is_slow else None
        runtime = replace(request.runtime, executor=executor)
        request = replace(request, runtime=runtime, inclusion_radius=self.inclusion_radius)
        if self.pool is not None:
            return Task(items, self.pool, request if keeps else replace(request, keep=()))

        method: Any = request.method
        if len(self.named.start):
            method = replace(method, init=places_in(items, self.named.start).tolist())
        keep = places_in(items, self.named.keep) if keeps else ()
        return Task(items, items, replace(request, method=method, keep=keep, exclude=self.named.excluded_in(items)))

    def _for_all(self, outcome: Outcome, labelled: Labelled) -> Outcome:
        """The sample's outcome, with the clusters' final numbers and the cost of all items."""
        sample = outcome.items
        assert sample.drawn_from is not None
        positions = sample.drawn_from[sample.positions]
        assignment = Assignment(
            medoids=outcome.solution.medoids[labelled.slots],
            labels=labelled.labels[positions].astype(np.intp),
            distances=labelled.distances[positions],
            tied=outcome.assignment.tied,
        )

        cost = float(labelled.cluster_costs.sum())
        if labelled.outlier_weight:
            cost += self.radius * labelled.outlier_weight
        return replace(
            outcome,
            runtime=self.request.runtime,
            solution=outcome.solution._replace(bound=None),
            assignment=assignment,
            cost=cost,
            score=cost,
            evaluations=self.evaluations + self.packed.evaluations,
        )


def _medoids(candidates: Candidates, chosen: np.ndarray) -> Medoids:
    drawn_from = candidates.pool.drawn_from
    positions = chosen[:0] if drawn_from is None else drawn_from[candidates.representatives[chosen]]
    return Medoids(candidates.pool, chosen, positions)
