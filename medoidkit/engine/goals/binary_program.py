"""Solves the binary programs that decide feasibility, with HiGHS."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from medoidkit.engine.arrays import Costs, Mask
from medoidkit.threads import interruptibly

if TYPE_CHECKING:
    from scipy.optimize import LinearConstraint

_MAX_OPTIMIZED_NONZEROS = 10_000  # a larger program is solved only to its first feasible solution
_MAX_OPTIMIZATION_NODES = 100
_TIMEOUT_SECONDS = 60.0  # decides only whether a solution is found, never which one


class BinarySolution(NamedTuple):
    selected: Mask | None
    """The variables that are 1, or None if no feasible solution was found."""
    is_infeasible: bool
    """Whether it is proved that no feasible solution exists."""


def solve_binary_program(costs: Costs, constraints: list["LinearConstraint"], optimize: bool = True) -> BinarySolution:
    """Find a feasible solution. With `optimize`, minimize the nonnegative `costs` of a small program too."""
    from scipy.optimize import Bounds, milp

    attempts = [{"mip_rel_gap": 1.0, "time_limit": _TIMEOUT_SECONDS}]
    if optimize and sum(constraint.A.size for constraint in constraints) <= _MAX_OPTIMIZED_NONZEROS:
        attempts.insert(0, {"node_limit": _MAX_OPTIMIZATION_NODES})

    scaled_costs = costs / (costs.mean() or 1)
    for options in attempts:
        result = interruptibly(
            milp,
            scaled_costs,
            constraints=constraints,
            integrality=np.ones(len(costs)),
            bounds=Bounds(0, 1),
            options=options,
        )
        if result.x is not None:
            return BinarySolution(result.x > 0.5, is_infeasible=False)
        if result.message.startswith("The problem is infeasible"):  # a rejected model has the same status code
            return BinarySolution(None, is_infeasible=True)
    return BinarySolution(None, is_infeasible=False)
