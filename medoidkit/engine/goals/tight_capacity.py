"""Solves a capacity on which the local search failed, or proves that it is infeasible.

Three methods are tried: set partitioning over all feasible clusters, where those are few; subset exchanges under fixed
medoids; and the capacitated p-median program. The first and the last can prove infeasibility.
"""

from typing import TYPE_CHECKING

import numpy as np

from medoidkit.engine.arrays import Positions, Weights
from medoidkit.engine.assignment import Copies
from medoidkit.engine.goals.binary_program import solve_binary_program
from medoidkit.engine.goals.reachability import list_reachable_pairs
from medoidkit.engine.goals.subset_exchange import remove_overflow
from medoidkit.engine.goals.transport import ROUNDING
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.values import Values

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MAX_PATTERN_POSITIONS = 500
_MAX_ENUMERATED_SUBSETS = 2_000_000
_MAX_PATTERNS = 50_000
_MAX_CELLS = 20_000_000  # of a dense table with a column for each allowed candidate
_MAX_ASSIGNMENT_VARIABLES = 300_000


class InfeasibleCapacityError(Exception):
    """It is proved that no allowed medoids and assignment satisfy the capacity."""


class TightCapacitySolver:
    """Each `solve` method returns None if it finds no solution, and raises `InfeasibleCapacityError` on a proof."""

    def __init__(self, problem: Problem, values: Values, copies: Copies, capacity: float) -> None:
        self.problem = problem
        self.values = values
        self.copies = copies
        self.positions = np.flatnonzero(copies.weights)
        """The positions of positive weight. A *row* is an index into these."""
        self.items = copies.items[self.positions]
        self.weights = copies.weights[self.positions]

        self.capacity = capacity * (1 + ROUNDING)
        if not (self.weights % 1).any():
            self.capacity = np.floor(self.capacity)

        row_of_position = np.full(len(copies.weights) + 1, -1)
        row_of_position[self.positions] = np.arange(len(self.positions))
        self.home_rows = row_of_position[copies.home]
        """For each candidate, the row that must be in its cluster, or -1."""

    def solve_by_patterns(self) -> Solution | None:
        """Partition the rows into *patterns*: sets that fit one cluster while the other clusters can hold the rest."""
        from scipy.optimize import LinearConstraint, linear_sum_assignment

        k, allowed = self.problem.k, self.problem.allowed
        patterns = _enumerate_patterns(self.weights, self.weights.sum() - (k - 1) * self.capacity, self.capacity)
        if patterns is None or max(patterns.shape) * len(allowed) > _MAX_CELLS:
            return None

        costs = patterns @ self._compute_costs(allowed).T
        homes = self.home_rows[allowed]
        is_kept = np.isin(allowed, self.problem.keep)
        has_home = (patterns[:, homes.clip(0)].toarray() > 0) & (homes >= 0)
        other_kept_counts = has_home[:, is_kept].sum(axis=1)[:, None] - (has_home & is_kept)
        costs[(~has_home & (homes >= 0)) | (other_kept_counts > 0)] = np.inf

        usable = np.flatnonzero(np.isfinite(costs).any(axis=1))
        if not len(usable):
            raise InfeasibleCapacityError
        min_count = k - np.count_nonzero(homes < 0)  # only a medoid without a home row can have an empty cluster
        constraints = [LinearConstraint(patterns[usable].T, 1, 1), LinearConstraint(np.ones(len(usable)), min_count, k)]
        selected, is_infeasible = solve_binary_program(costs[usable].min(axis=1), constraints)
        if is_infeasible:
            raise InfeasibleCapacityError
        if selected is None:
            return None

        # Match the clusters with distinct medoids. The discount makes every kept candidate one of them.
        chosen = usable[selected]
        empty_costs = np.tile(np.where(homes < 0, 0, np.inf), (k - len(chosen), 1))
        cluster_costs = np.vstack([costs[chosen], empty_costs])
        discount = 2 * k * cluster_costs[np.isfinite(cluster_costs)].max() or 1
        cluster_costs = np.minimum(cluster_costs, 4 * k * discount) - discount * is_kept
        medoids = allowed[linear_sum_assignment(cluster_costs)[1]]
        return self._build_solution(medoids, patterns[chosen].toarray().argmax(axis=0))

    def solve_by_exchanges(self, medoids: Positions, slots: Positions) -> Solution | None:
        """Start from `slots`, the cluster of each position under `medoids`, which may overflow."""
        costs = self._compute_costs(medoids)
        labels = slots[self.positions]
        if np.isinf(costs[labels, np.arange(len(labels))]).any():
            return None
        is_home = np.isin(np.arange(len(labels)), self.home_rows[medoids])
        repaired = remove_overflow(costs, self.weights, labels, is_home, self.capacity, self.problem.random)
        return None if repaired is None else self._build_solution(medoids, repaired)

    def solve_by_assignment(self) -> Solution | None:
        """Solve the program with a variable for each reachable (row, candidate) pair, then one for each candidate."""
        from scipy import sparse
        from scipy.optimize import LinearConstraint

        problem = self.problem
        allowed = problem.allowed
        row_count = len(self.positions)
        max_cells = _MAX_ASSIGNMENT_VARIABLES if problem.unreachable == np.inf else _MAX_CELLS
        if row_count * len(allowed) > max_cells and not self.values.known_pairs():
            return None

        pairs = list_reachable_pairs(problem, self.values, np.unique(self.items))
        pair_numbers = 1 + np.arange(len(pairs.items))
        by_row = sparse.csr_array((pair_numbers, pairs[:2]), (problem.size, len(problem.own)))[self.items].tocoo()
        if by_row.nnz > _MAX_ASSIGNMENT_VARIABLES:
            return None
        rows, columns = by_row.row, np.searchsorted(allowed, by_row.col)
        pair_costs = self.weights[rows] * pairs.values[by_row.data - 1]

        def constrain_candidates(terms: Weights, medoid_terms: Weights, lower: float) -> LinearConstraint:
            """For each candidate, its pairs' `terms` sum to at most its `medoid_terms` if it is open, or else 0."""
            pair_part = sparse.csr_array((terms, (columns, np.arange(len(rows)))), (len(allowed), len(rows)))
            return LinearConstraint(sparse.hstack([pair_part, sparse.diags_array(-medoid_terms)]), lower, 0)

        homes = self.home_rows[allowed]
        is_medoid_variable = np.arange(len(rows) + len(allowed)) >= len(rows)
        is_kept_variable = np.append(np.zeros(len(rows)), np.isin(allowed, problem.keep))
        pairs_of_rows = sparse.csr_array(
            (np.ones(len(rows)), (rows, np.arange(len(rows)))), (row_count, len(is_kept_variable))
        )
        unit = self.weights.min()
        constraints = [
            LinearConstraint(pairs_of_rows, 1, 1),
            constrain_candidates(self.weights[rows] / unit, np.full(len(allowed), self.capacity / unit), -np.inf),
            constrain_candidates((homes[columns] == rows).astype(float), (homes >= 0).astype(float), 0),
            LinearConstraint(is_medoid_variable, problem.k, problem.k),
            LinearConstraint(is_kept_variable, len(problem.keep), np.inf),
        ]
        selected, is_infeasible = solve_binary_program(np.append(pair_costs, np.zeros(len(allowed))), constraints)
        if is_infeasible:
            raise InfeasibleCapacityError
        if selected is None:
            return None

        medoids = allowed[selected[len(rows) :]]
        labels = np.searchsorted(medoids, by_row.col[selected[: len(rows)]])  # the pairs are sorted by row
        return self._build_solution(medoids, labels.clip(max=problem.k - 1))

    def is_feasible(self, solution: Solution) -> bool:
        """Check every constraint exactly, as HiGHS has tolerances and the local search only penalizes infinity."""
        if solution.slots is None:
            return False
        labels = solution.slots[self.positions]
        homes = self.home_rows[solution.medoids]
        return bool(
            np.bincount(labels, self.weights).max() <= self.capacity
            and np.isin(self.problem.keep, solution.medoids).all()
            and (labels[homes[homes >= 0]] == np.flatnonzero(homes >= 0)).all()
            and self.values.measure(self.items, solution.medoids[labels]).max() < self.problem.unreachable
        )

    def _compute_costs(self, candidates: Positions) -> np.ndarray:
        """Return the weighted distances `[candidate, row]`, with infinity for an unreachable pair."""
        distances = self.values.block(candidates)[:, self.items].clip(0)
        return np.where(distances < self.problem.unreachable, distances * self.weights, np.inf)

    def _build_solution(self, medoids: Positions, labels: Positions) -> Solution | None:
        """Extend the `labels` of the rows to all positions. Return None if they violate a constraint."""
        slots = self.values.nearest(medoids, depth=1).slots[self.copies.items, 0].astype(np.intp)
        homes = self.copies.home[medoids]
        slots[homes[homes >= 0]] = np.flatnonzero(homes >= 0)
        slots[self.positions] = labels
        solution = Solution(medoids, rounds=1, slots=slots)
        return solution if self.is_feasible(solution) else None


def _enumerate_patterns(weights: Weights, min_load: float, max_load: float) -> "csr_array | None":
    """Return the incidence matrix `[subset, row]` of all subsets with a load in the range, or None if too many."""
    from scipy import sparse

    if len(weights) > _MAX_PATTERN_POSITIONS:
        return None
    min_load -= ROUNDING * max_load
    order = np.argsort(-weights, kind="stable")
    descending = weights[order]
    suffix_sums = np.cumsum(descending[::-1])[::-1]

    # Each iteration extends every subset by one more index, which is larger than its last.
    members = np.zeros((1, 0), np.int16)
    loads = np.zeros(1)
    next_indices = np.zeros(1, np.intp)
    blocks: list[csr_array] = []
    while len(loads):
        starts = np.maximum(next_indices, np.searchsorted(-descending, loads - max_load, "left"))
        counts = (np.searchsorted(-suffix_sums, loads - min_load, "right") - starts).clip(0)
        if counts.sum() > _MAX_ENUMERATED_SUBSETS:
            return None
        parents = np.repeat(np.arange(len(loads)), counts)
        added = (starts - np.cumsum(counts) + counts)[parents] + np.arange(len(parents))
        members = np.column_stack([members[parents], added.astype(np.int16)])
        loads = loads[parents] + descending[added]
        next_indices = added + 1

        complete = members[loads >= min_load]
        if len(complete) + sum(block.shape[0] for block in blocks) > _MAX_PATTERNS:
            return None
        row_starts = np.arange(len(complete) + 1) * members.shape[1]
        blocks.append(
            sparse.csr_array(
                (np.ones(complete.size), order[complete].ravel(), row_starts), (len(complete), len(weights))
            )
        )
    return sparse.vstack(blocks, format="csr")
