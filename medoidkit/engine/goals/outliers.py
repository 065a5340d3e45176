"""k medoids that ignore outliers: an item costs at most a radius, and has no cluster beyond it."""

from dataclasses import dataclass

import numpy as np

from medoidkit.engine.assignment import NO_CLUSTER, Assignment, assign_to_nearest
from medoidkit.engine.objective import Objective, Route
from medoidkit.engine.problem import Problem, Solution
from medoidkit.engine.values import Entries, Values


@dataclass(frozen=True)
class CappedSum(Objective):
    """The least sum of the values capped at `problem.radius`. Methods and bounds see only these, and need no change."""

    def run(self, problem: Problem, values: Values, route: Route) -> Solution:
        with values.capped(problem.radius):
            return route.least_sum(problem, values)

    def assign(self, problem: Problem, values: Values, solution: Solution) -> Assignment:
        known = Entries.joined([]) if solution.ties is None else solution.ties
        ties = known.select(known.values < problem.radius)

        # A value at the cap hides whether the item is beyond it, and which medoid is nearest.
        unsure = np.flatnonzero(np.bincount(ties.items, minlength=problem.size) == 0)
        if len(unsure):
            problem.progress.stage("Assigning items", len(unsure) * problem.k)
            ties = Entries.joined([ties, values.ties(solution.medoids, unsure)])

        assignment = assign_to_nearest(problem, solution.medoids, ties.select(ties.values <= problem.inclusion_radius))
        assignment.distances[ties.items] = ties.values
        return assignment

    def cost(self, problem: Problem, assignment: Assignment) -> float:
        return float((problem.weights * np.minimum(assignment.distances, problem.radius)).sum())

    def phrase(self, problem: Problem, labels: np.ndarray, score: float) -> str:
        count = np.count_nonzero(labels == NO_CLUSTER)
        outliers = "1 outlier" if count == 1 else f"{count:,} outliers"
        return f"{outliers} beyond {problem.radius:g}"
