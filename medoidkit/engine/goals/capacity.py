"""The least sum, where no cluster may weigh more than a capacity. Copies may part; one weighted position may not."""

import math
from dataclasses import dataclass, replace
from typing import NoReturn, Self

import numpy as np

from medoidkit.engine.arrays import Costs, Positions, Weights
from medoidkit.engine.assignment import Assignment, Copies, Placed, cluster_weights, numbered
from medoidkit.engine.goals.balancing import Balancer, Loads
from medoidkit.engine.goals.least_capacity import capacity_floor, capacity_range
from medoidkit.engine.goals.members import END
from medoidkit.engine.goals.reachability import solve_reachable
from medoidkit.engine.goals.tight_capacity import InfeasibleCapacityError, TightCapacitySolver
from medoidkit.engine.goals.transport import ROUNDING
from medoidkit.engine.objective import Objective, Route
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.sampling.coreset import largest_sample, store_sample
from medoidkit.engine.sampling.heavy_items import add_priority_candidates
from medoidkit.engine.sampling.on_demand import most_cells
from medoidkit.engine.values import Stored, Values
from medoidkit.errors import InputError, require

# Past the matrix. These are budgets, and were not tuned.
_SAMPLE = 4000  # items that the search runs on
_SAMPLE_A_MEDOID = 60  # or so many for each medoid, if that is more
_ROUNDS = 4  # of assigning all items, between which the clusters get new centres
_ROUND_WORK_RATIO = 0.5  # expected work of a round relative to the previous one; used only for the time estimate
_RIVALS = 64  # for a cluster's centre, which are picked on as many of its members and then judged on all


@dataclass(frozen=True)
class Capacity(Objective):
    """`limit` is None for equal clusters."""

    moves_items = True

    limit: float | None
    copies: Copies | None = None

    def fitted(self, copies: Copies, ks: list[int]) -> Self:
        fitted = replace(self, copies=copies)
        for k in ks:
            if fitted.capacity(k) * (1 + ROUNDING) < capacity_floor(copies.weights, k):
                fitted._refuse(k)
        return fitted

    @property
    def _copies(self) -> Copies:
        assert self.copies is not None
        return self.copies

    def capacity(self, k: int) -> float:
        if self.limit is not None:
            return self.limit
        return float(math.ceil(self._copies.weights.sum() / k * (1 - ROUNDING)))

    def run(self, problem: Problem, values: Values, route: Route) -> Solution:
        require(
            values.fits(problem.k, problem.size),
            f"capacity needs the values of all {problem.size:,} distinct items with {problem.k} medoids at once, "
            "which do not fit. Raise memory, or lower k.",
        )
        free = solve_reachable(problem, values, lambda restarted: route.least_sum(restarted, values))
        nearest = super().assign(problem, values, free)
        heaviest = cluster_weights(nearest.labels, problem.weights, problem.k).max()
        if heaviest <= self.capacity(problem.k):
            return free

        problem = replace(problem, start=None)
        search = self._on_the_matrix if route.holds_matrix else self._past_the_matrix
        found = search(problem, values, free.medoids)
        if found.slots is not None and problem.unreachable == np.inf:
            return found
        try:
            return self._ensure_feasible(problem, values, found)
        except InfeasibleCapacityError:
            self._refuse(problem.k)

    def _ensure_feasible(self, problem: Problem, values: Values, solution: Solution) -> Solution:
        """Return `solution` if it is feasible, and otherwise the first result of increasingly expensive solvers."""
        capacity = self.capacity(problem.k)
        solver = TightCapacitySolver(problem, values, self._copies, capacity)
        if solver.is_feasible(solution):
            return solution
        min_capacity, sufficient_capacity = capacity_range(self._copies.weights, problem.k)
        if capacity * (1 + ROUNDING) < min_capacity:
            raise InfeasibleCapacityError

        def solve_by_exchanges() -> Solution | None:
            stored = values.store(np.sort(solution.medoids), np.arange(problem.size))
            balancer = self._balancer(problem, stored, solution.medoids, np.zeros(problem.k + 1))
            return solver.solve_by_exchanges(solution.medoids, balancer.compute_rounded_slots())

        def solve_from_heaviest() -> Solution | None:
            result = self._from_the_heaviest(problem, values)
            return result if solver.is_feasible(result) else None

        for solve in solver.solve_by_patterns, solve_by_exchanges, solve_from_heaviest, solver.solve_by_assignment:
            problem.progress.stage("Finding a feasible assignment", None)
            if feasible := solve():
                return feasible

        hint = f" to {sufficient_capacity:.12g}" if sufficient_capacity > capacity else ""
        raise InputError(
            f"The search for k={problem.k} clusters with {self._format_argument(problem.k)} reached its limit without "
            f"a solution; one may exist. Raise capacity{hint}, or raise k."
        )

    def assign(self, problem: Problem, values: Values, solution: Solution) -> Assignment:
        if solution.slots is None:
            return super().assign(problem, values, solution)

        items, weights, _ = self._copies
        pairs, pair_of = np.unique(items * problem.k + solution.slots, return_inverse=True)
        pair_items, pair_slots = np.divmod(pairs, problem.k)
        measured = values.measure(pair_items, solution.medoids[pair_slots])
        measured[problem.own[solution.medoids[pair_slots]] == pair_items] = 0
        distances = measured[pair_of]

        by_position = Assignment(solution.medoids, solution.slots, distances, tied=items[:0])
        medoids, labels, *_ = numbered(by_position, cluster_weights(solution.slots, weights, problem.k))
        farthest = np.lexsort((distances, items))[np.cumsum(np.bincount(items)) - 1]
        return Assignment(
            medoids, labels[farthest], distances[farthest], items[:0], Placed(labels, distances, farthest)
        )

    def cost(self, problem: Problem, assignment: Assignment) -> float:
        if assignment.placed is None:
            return super().cost(problem, assignment)
        counts = self._copies.weights > 0
        return float((self._copies.weights[counts] * assignment.placed.distances[counts]).sum())

    def phrase(self, problem: Problem, labels: np.ndarray, score: float) -> str:
        return f"at most {self.capacity(problem.k):,.12g} in a cluster"

    def _balancer(self, problem: Problem, stored: Stored, medoids: Positions, price: Costs) -> Balancer:
        """On stored values that hold every item."""
        items, weights, home = self._copies
        capacity = self.capacity(problem.k)

        are_equal = bool((weights[weights > 0] == weights.max()).all())
        if are_equal:  # count them instead, so that every amount is whole
            least = math.ceil(np.count_nonzero(weights) / problem.k)
            capacity = max(least, math.floor(capacity / weights.max() * (1 + ROUNDING)))
            weights = (weights > 0).astype(float)
        elif not (weights % 1).any():  # a fraction of room is of no use, and would mislead the flow
            capacity = math.floor(capacity * (1 + ROUNDING))

        columns = np.argsort(stored.items)
        loads = Loads(columns[items], weights, home[stored.candidates], capacity, splits=are_equal)
        rows = np.searchsorted(stored.candidates, medoids)
        return Balancer(stored.matrix, problem.restricted_to(stored), loads, rows, price)

    def _on_the_matrix(self, problem: Problem, values: Values, medoids: Positions) -> Solution:
        stored = values.store(problem.allowed)
        balancer = self._balancer(problem, stored, medoids, np.zeros(problem.k + 1))
        balancer.search()
        return Solution(stored.candidates[balancer.medoids], rounds=1, slots=balancer.slots())

    def _past_the_matrix(self, problem: Problem, values: Values, medoids: Positions) -> Solution:
        return self._in_turns(problem, values, *self._search_sample(problem, values, medoids))

    def _from_the_heaviest(self, problem: Problem, values: Values) -> Solution:
        """Medoids never share a cluster. That is least in the way if they are the heaviest items."""
        _, weights, home = self._copies
        own_weights = np.append(weights, 0)[home[problem.candidates]]
        heaviest = problem.candidates[np.argsort(-own_weights, kind="stable")[: problem.free]]
        return self._in_turns(problem, values, np.append(problem.keep, heaviest), np.zeros(problem.k + 1))

    def _in_turns(self, problem: Problem, values: Values, medoids: Positions, price: Costs) -> Solution:
        """Assign all items, and move each medoid to its cluster's centre, in turns."""
        found = Solution(medoids)
        for rounds in range(1, _ROUNDS + 1):
            problem.progress.stage("Assigning items", problem.k * problem.size)
            stored = values.store(np.sort(medoids), np.arange(problem.size))
            balancer = self._balancer(problem, stored, medoids, price)
            slots = balancer.slots(sum(_ROUND_WORK_RATIO**later for later in range(_ROUNDS - rounds + 1)))
            price = balancer.price
            del stored, balancer  # so that two tables are never held at once
            if slots is None:
                break

            found = Solution(medoids, rounds=rounds, slots=slots)
            if rounds < _ROUNDS:
                medoids = self._centres(problem, values, medoids, slots)
            if np.array_equal(medoids, found.medoids):
                break
        return found

    def _search_sample(self, problem: Problem, values: Values, medoids: Positions) -> tuple[Positions, Costs]:
        size = min(max(_SAMPLE, _SAMPLE_A_MEDOID * problem.k), largest_sample(problem, values))
        price = np.zeros(problem.k + 1)
        if size <= 2 * problem.k:
            return medoids, price

        stored, weights = store_sample(add_priority_candidates(problem, values), values, size, medoids)
        sample = problem.restricted_to(stored, weights)
        capacity = self.capacity(problem.k) * sample.weights.sum() / problem.weights.sum()
        loads = Loads(np.arange(sample.size), sample.weights, np.full(len(sample.own), END), capacity, splits=True)
        balancer = Balancer(stored.matrix, sample, loads, np.searchsorted(stored.candidates, medoids), price)
        balancer.search()
        return stored.candidates[balancer.medoids], balancer.price

    def _centres(self, problem: Problem, values: Values, medoids: Positions, slots: Positions) -> Positions:
        problem.progress.stage("Updating medoids", None)
        candidate_of = problem.candidate_of_items(problem.candidates)
        outsiders = problem.candidates[problem.own[problem.candidates] < 0]
        clusters = np.split(np.argsort(slots, kind="stable"), np.cumsum(np.bincount(slots, minlength=problem.k)))

        centres = medoids.copy()
        for slot in range(len(problem.keep), problem.k):
            members, inverse = np.unique(self._copies.items[clusters[slot]], return_inverse=True)
            weights = np.bincount(inverse, self._copies.weights[clusters[slot]]).astype(float)
            rivals = np.setdiff1d(np.append(candidate_of[members], outsiders), np.append(centres, END))
            if not weights.any() or not len(rivals):
                continue

            if len(rivals) > _RIVALS:
                drawn = problem.random.choice(members, _RIVALS, p=weights / weights.sum())
                rivals = rivals[np.argsort(_costs(values, rivals, drawn, np.ones(_RIVALS)))[:_RIVALS]]
            rivals = np.append(centres[slot], rivals)
            centres[slot] = rivals[_costs(values, rivals, members, weights).argmin()]
        return centres

    def _format_argument(self, k: int) -> str:
        return f"capacity='equal' ({self.capacity(k):.12g})" if self.limit is None else f"capacity={self.limit:.12g}"

    def _refuse(self, k: int) -> NoReturn:
        """Raise for a capacity that is proved infeasible."""
        capacity = self.capacity(k)
        floor, enough = capacity_range(self._copies.weights, k)
        floor = max(floor, capacity)
        asked = self._format_argument(k)
        if enough <= capacity:
            raise InputError(
                f"{asked} is infeasible: no k={k} allowed medoids can serve every item within the capacity, each "
                "medoid in its own cluster. Raise capacity or k, or allow more medoids."
            )

        cure = f"The least that could work is {enough:.12g}"
        if floor < enough:
            cure = f"The least that could work lies between {floor:.12g} and {enough:.12g}, which is enough"
        total = self._copies.weights.sum()
        raise InputError(
            f"{asked} is too small for k={k} clusters of whole items that weigh {total:.12g} in all. {cure}. "
            "Raise capacity, or k."
        )


def _costs(values: Values, candidates: Positions, items: Positions, weights: Weights) -> Costs:
    """What each candidate costs these items."""
    step = max(1, most_cells(values, len(items)) // len(items))
    parts = [candidates[first : first + step] for first in range(0, len(candidates), step)]
    return np.concatenate([(values.block(part, items) * weights).sum(axis=1) for part in parts])
