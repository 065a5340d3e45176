"""One call's way from checked arguments to results: gather the items, open their values, run a method, assign."""

import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from medoidkit.collection.candidates import Candidates
from medoidkit.collection.collection import Collection
from medoidkit.engine.assignment import NO_CLUSTER, Assignment, Copies
from medoidkit.engine.goals.reachability import solve_reachable
from medoidkit.engine.objective import Objective, Route
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.values import Population
from medoidkit.errors import InputError, InputTypeError, StrandedError
from medoidkit.execution.evaluator import StaleCacheError
from medoidkit.execution.settings import Runtime
from medoidkit.methods import Method, Sampled, automatic
from medoidkit.options import is_whole
from medoidkit.results.outcome import Outcome
from medoidkit.values.computed import ComputedValues
from medoidkit.values.given import open_values
from medoidkit.values.tolerance import compute_inclusion_radius

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user asked for, besides the items."""

    ks: Sequence[int] = ()
    """Each k that will be solved for; none where a radius decides it."""
    radius: float | None = None
    inclusion_radius: float | None = None
    """Overrides the value derived from `radius` and the items, so that all samples of a partitioned input share one."""
    method: Method | None
    """None for "auto"."""
    objective: Objective = field(default_factory=Objective)
    keep: Iterable[int] = ()
    exclude: Iterable[int] = ()
    seed: int | None
    runtime: Runtime

    @property
    def k(self) -> int:
        """The first of `ks`; 0 where a radius decides it."""
        return int(self.ks[0]) if len(self.ks) else 0

    def __post_init__(self) -> None:
        if self.seed is not None and not is_whole(self.seed):
            raise InputTypeError(f"seed must be a whole number or None, not {self.seed!r}.")
        if self.seed is not None and self.seed < 0:
            raise InputError(f"seed must not be negative, but is {self.seed}.")


class Task:
    """Solves one collection for any number of k, computing its matrix at most once."""

    def __init__(self, items: Collection, pool: Collection, request: Request) -> None:
        if request.radius is not None:
            items.metric.check_radius(items.packed, request.radius)
        self.request = request
        self.items, self.candidates = _constrained(items, pool, request)
        self.inclusion_radius = request.inclusion_radius or compute_inclusion_radius(request.radius, items, pool)

        home = np.where(self.candidates.own >= 0, self.candidates.representatives, -1)
        copies = Copies(self.items.inverse, self.items.item_weights, home)
        self.objective = request.objective.fitted(copies, list(map(int, request.ks)))

    def outcome(self, began: float, population: Population | None = None) -> Outcome:
        """For the request's one k, or its radius. `population` is what the items stand for, if they are a sample."""

        def solve(values: ComputedValues) -> Outcome:
            values.population = population
            return self.solve(values, self.request.k, began)

        return self.run(solve)

    def run(self, work: Callable[[ComputedValues], T]) -> T:
        """Do some work with the values. If the cache turns out to be stale, it is emptied and the work done again."""
        try:
            return self._run_once(work)
        except StaleCacheError:
            logging.getLogger("medoidkit").warning(
                "The cache held values that the metric no longer gives. Starting anew."
            )
            return self._run_once(work)

    def _run_once(self, work: Callable[[ComputedValues], T]) -> T:
        with open_values(self.items, self.candidates.pool, self.request.runtime) as values:
            values.make_finite(self.request.radius or 0.0)
            try:
                return work(values)
            except StrandedError as error:
                if self.request.radius is None:
                    raise InputError(
                        f"No allowed {self.candidates.noun} can stand for the item at position "
                        f"{self.items.mention(error.item)}. Give it one, or remove it."
                    ) from None
                raise InputError(
                    f"The item at position {self.items.mention(error.item)} can be no medoid, and no allowed "
                    f"{self.candidates.noun} is within max_distance={self.request.radius:g} of it. "
                    "Raise max_distance, or allow more medoids."
                ) from None

    def solve(self, values: ComputedValues, k: int, began: float, earlier: np.ndarray | None = None) -> Outcome:
        """For k medoids, or 0 under a radius. `earlier` medoids, of a smaller k, are the start."""
        request = self.request
        problem = self._problem(values, k, began, earlier)
        method = request.method or automatic(problem, values)

        objective = self.objective
        route = Route(method.run, holds_matrix=not isinstance(method, Sampled))

        def run_objective(problem: Problem) -> Solution:
            solution = objective.run(problem, values, route)
            _require_allowed(solution, problem, method)
            return solution._replace(medoids=np.asarray(solution.medoids, np.intp))

        solution = solve_reachable(problem, values, run_objective)
        assignment = self._checked(objective.assign(problem, values, solution), problem, values)
        return Outcome(
            items=self.items,
            candidates=self.candidates,
            runtime=request.runtime,
            problem=problem,
            method=method.name,
            solution=solution,
            assignment=assignment,
            objective=objective,
            cost=objective.cost(problem, assignment),
            score=objective.score(problem, solution, assignment),
            evaluations=values.evaluations,
        )

    def _problem(self, values: ComputedValues, k: int, began: float, earlier: np.ndarray | None) -> Problem:
        request = self.request
        candidates = self.candidates
        keep, free = candidates.for_k(k)

        start = None
        if earlier is not None:
            start = np.intersect1d(earlier, free)
        elif request.method and request.method.given_start is not None:
            start = candidates.start(request.method.given_start, k)

        return Problem(
            weights=self.items.weights,
            k=k,
            keep=keep,
            candidates=free,
            random=np.random.default_rng(request.seed),
            progress=values.progress,
            own=candidates.own,
            start=start,
            radius=np.inf if request.radius is None else request.radius,
            inclusion_radius=self.inclusion_radius,
            reserves=candidates.unfit[:0] if k else candidates.unfit,
            unreachable=values.unreachable,
            began=began,
        )

    def _checked(self, assignment: Assignment, problem: Problem, values: ComputedValues) -> Assignment:
        """Raise if an item that counts is out of every medoid's reach. One of weight 0 then gets no cluster."""
        is_stranded = values.stranded(assignment.distances)
        counts = is_stranded & (problem.weights > 0) & (assignment.labels != NO_CLUSTER)
        if counts.any():
            raise StrandedError(int(counts.argmax()))
        assignment.labels[is_stranded] = NO_CLUSTER
        assignment.distances[is_stranded] = np.inf
        if placed := assignment.placed:
            placed.labels[values.stranded(placed.distances)] = NO_CLUSTER
            placed.distances[placed.labels == NO_CLUSTER] = np.inf

        served = np.flatnonzero(assignment.labels != NO_CLUSTER)
        values.confirm(served, assignment.medoids[assignment.labels[served]], assignment.distances)
        return assignment


def _constrained(items: Collection, pool: Collection, request: Request) -> tuple[Collection, Candidates]:
    """The items and their candidates. The copies in a given matrix are merged, unless the medoids need them."""
    keep, exclude = (list(each) if isinstance(each, Iterator) else each for each in (request.keep, request.exclude))
    if items.keep and pool is not items:
        raise InputError("The dataset keeps some of its items as medoids, so it cannot have other candidates.")
    if pool.keep:
        keep = _with_kept(keep, pool.keep)

    def checked(items: Collection, pool: Collection) -> tuple[Collection, Candidates]:
        candidates = Candidates(items, pool, keep, exclude)
        for k in request.ks:
            candidates.check(k)
        if request.ks and request.method and request.method.given_start is not None:
            candidates.start(request.method.given_start, min(request.ks))
        return items, candidates

    merged = items.merged_further(request.runtime.memory)
    if merged is not items:
        with contextlib.suppress(InputError):
            return checked(merged, merged)
    return checked(items, pool)


def _with_kept(keep: Iterable[int], kept_by_dataset: Sequence[int]) -> Iterable[int]:
    if not isinstance(keep, Iterable):  # which `Candidates` explains
        return keep
    given = list(keep)
    return given + [position for position in kept_by_dataset if position not in given]


def _require_allowed(solution: Any, problem: Problem, method: Method) -> None:
    """A user's own method may return anything."""
    if not isinstance(solution, Solution):
        raise InputTypeError(f"The method {method.name} must return a Solution, not {type(solution).__name__}.")

    medoids = np.asarray(solution.medoids, np.intp)
    chosen = np.bincount(medoids.clip(-1) + 1, minlength=len(problem.own) + 1)[1:]
    allowed = np.append(problem.allowed, problem.reserves)
    are_allowed = chosen[allowed].sum() == len(medoids) and chosen[problem.keep].all()
    if not are_allowed or chosen.max() != 1 or len(medoids) != (problem.k or len(medoids)):
        raise InputError(
            f"The method {method.name} must return k different medoids: all of problem.keep, and others from "
            "problem.candidates."
        )
