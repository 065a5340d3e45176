"""Optimal matching (Abbott and Forrest 1986): the edit distance between sequences of states, with priced edits."""

import numbers
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from medoidkit.jit import Scoring, alignment_scores
from medoidkit.plugin import InputError, ItemError, Metric, is_frame, require
from medoidkit.plugin.metric import Items
from medoidkit_plugins.alignment import costs as tables
from medoidkit_plugins.alignment.states import (
    MISSING,
    Layout,
    States,
    in_order,
    layout_of,
    read_states,
    state_name,
    strange_columns,
)

_RATES = "rates", "trate"  # the second is TraMineR's name
_MOST_STATES = 2_000
_MOST_CHECKED = 50  # states whose triples are checked for the triangle inequality
_MOST_PROFILE = 4_000_000  # states times the longest sequence; the kernel holds 64 bytes for each
_ROUNDING = 1e-11  # the share of a sum that rounding can leave, over a hundred thousand steps
_BLOCK_CELLS = 5e7  # of the tables in a block: enough to hide the cost of a call


@dataclass(frozen=True, kw_only=True)
class OptimalMatching(Metric):
    """The least cost of the substitutions, insertions and deletions that turn one sequence of states into another.

    costs: of a substitution. A number; "rates", to learn them from how often the states follow each other; or a
        table, as a frame, a dict, an array or the path of a file.
    indel: of an insertion or a deletion. By default half of the largest substitution cost.
    states: the rows of an array of costs, if they are not in sorted order.
    normalized: divide by the longer length times indel, as TraMineR's "maxlength" does.
    """

    kinds = ("states",)
    thread_safe = True

    costs: Any = 2
    indel: float | None = None
    states: Sequence[Any] | None = None
    normalized: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.indel is None or 0 < self.indel < np.inf, f"indel must be above 0 and finite, not {self.indel}.")
        if isinstance(self.costs, numbers.Real):
            require(0 < float(self.costs) < np.inf, f"costs must be above 0 and finite, not {self.costs}.")

        # As plain data, which a model file holds whole.
        if is_frame(self.costs):
            vars(self)["costs"] = tables.table_of_frame(self.costs)
        elif isinstance(self.costs, Mapping):
            vars(self)["costs"] = tables.table_of_mapping(self.costs)
        elif isinstance(self.costs, os.PathLike):
            vars(self)["costs"] = os.fspath(self.costs)

    @property
    def symmetric(self) -> bool:  # type: ignore[override]
        return not self.fitted or np.array_equal(self.state["costs"], self.state["costs"].T)

    @property
    def triangle(self) -> bool:  # type: ignore[override]
        """It holds between sequences if it does between states."""
        if not self.fitted or self.normalized or len(self.state["costs"]) > _MOST_CHECKED:
            return False
        costs = np.minimum(self.state["costs"], 2 * self.state["indel"])
        return bool((costs <= (costs[:, :, None] + costs).min(axis=1)).all())

    @property
    def upper_bound(self) -> float:
        """Each step of the longer sequence costs at most one substitution, or else one or two indels."""
        if not self.fitted or not self.normalized:
            return np.inf
        indel = self.state["indel"]
        return float(np.clip(self.state["costs"].max(), indel, 2 * indel) / self.state.get("step_cost", 1))

    def fit(self, items: Items, weights: np.ndarray) -> Metric:
        """Learns `names` and their `costs`, `indel`, and the cost of an `unseen` state, unless a table gives them."""
        layout = layout_of(items)
        states = read_states(items, layout)
        strange = strange_columns(states, layout)
        _check_size(states)
        states = states.renamed(in_order(states.names))

        names = states.names
        if isinstance(self.costs, numbers.Real):
            max_cost = unseen = float(self.costs)
            costs = unseen * (1 - np.eye(len(names)))
        elif isinstance(self.costs, str) and self.costs.lower() in _RATES:
            unseen = tables.RATE_CEILING
            costs = tables.from_rates(states, weights)
            max_cost = (costs if _has_missing_states(states) else costs[:-1, :-1]).max(initial=0)  # MISSING is last
        else:
            unseen = None
            names, costs = tables.from_table(self._table(names))
            max_cost = costs.max()

        indel = float(self.indel or max_cost / 2 or 1)  # 1 if every substitution is free
        return self.learned(
            names=names, costs=costs, unseen=unseen, indel=indel, step_cost=indel, layout=list(layout), strange=strange
        )

    def _table(self, names: list[str]) -> tables.Table:
        if isinstance(self.costs, dict):
            return self.costs
        if isinstance(self.costs, str):
            require(os.path.isfile(self.costs), f"costs={self.costs!r} is neither a number, 'rates' nor a file.")
            return tables.table_of_file(self.costs)

        rows = tables.only_order(names) if self.states is None else list(map(state_name, self.states))
        return tables.table_of_array(self.costs, rows, rows)

    def prepare(self, items: Items) -> States:
        known = self.state["names"]
        states = read_states(items, Layout(*self.state["layout"])).renamed(known)
        _check_size(states)

        if len(states.names) > len(known) and self.state["unseen"] is None:
            place = int((states.codes.data >= len(known)).argmax())
            item = int(np.searchsorted(states.codes.starts, place, side="right")) - 1
            name = states.names[states.codes.data[place]]
            raise ItemError(item, f"has the state {name!r}, which is not in the table of costs. Add it there.")
        return states

    def keys(self, packed: States) -> Iterator[bytes]:
        return map(np.ndarray.tobytes, packed.codes)

    def eligible(self, packed: States) -> np.ndarray:
        return packed.codes.lengths > 0

    def notes(self, packed: States, weights: np.ndarray) -> list[str]:
        notes = []
        if self.state["strange"]:
            notes.append(
                f"These columns share no state with the others, but were read as steps: "
                f"{', '.join(self.state['strange'])}. If they describe the rows, leave them out (--ignore)."
            )

        if _has_missing_states(packed):
            notes.append("Missing values before the end of a sequence count as a separate state, at the largest cost.")
        return notes

    def ceiling(self, packed: States) -> int | None:
        indel = self.state["indel"]
        if self.normalized or indel % 1 or (self.state["costs"] % 1).any():
            return None
        return int(2 * indel * packed.codes.lengths.max())

    def tiling(self, packed: States) -> tuple[int, int]:
        return 64, max(64, int(_BLOCK_CELLS / (8 + packed.codes.lengths.mean()) ** 2))

    def cross(self, items: States, medoids: States) -> np.ndarray:
        medoids = medoids.renamed(items.names)
        savings = alignment_scores(items.codes, medoids.codes, self._savings(len(medoids.names)))

        a = items.codes.lengths
        b = medoids.codes.lengths
        all_indels = self.state["indel"] * np.add.outer(a, b)
        block = all_indels - savings
        block[block <= _ROUNDING * all_indels] = 0
        if not self.normalized:
            return block
        step_cost = self.state.get("step_cost", 1)  # a saved model without this state divides by the length alone
        return block / (step_cost * np.maximum.outer(a, b).clip(1))

    def _savings(self, size: int) -> Scoring:
        """What each substitution saves over a deletion and an insertion, among so many states."""
        costs = self.state["costs"]
        if size > len(costs):
            costs = np.pad(costs, (0, size - len(costs)), constant_values=self.state["unseen"])
            np.fill_diagonal(costs, 0)
        return Scoring(2 * self.state["indel"] - costs)


def _has_missing_states(states: States) -> bool:
    """Whether any sequence has a missing value before its end."""
    codes, starts, lengths = states.codes.parts()
    missing_counts = np.append(0, np.cumsum(codes == states.names.index(MISSING)))
    return bool((missing_counts[starts + lengths] > missing_counts[starts]).any())


def _check_size(states: States) -> None:
    count = len(states.names) - 1
    longest = int(states.codes.lengths.max())
    if count > _MOST_STATES or count * longest > _MOST_PROFILE:
        raise InputError(
            f"{count:,} states in sequences of up to {longest:,} steps are too many for optimal_matching, whose limits "
            f"are {_MOST_STATES:,} states, and {_MOST_PROFILE:,} for their product. Merge states, or use levenshtein."
        )
