"""What the algorithms are given, and what they return."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from medoidkit.engine.arrays import Mask, Positions, Weights
from medoidkit.engine.values import Entries, Stored


class Watcher(Protocol):
    """Whoever is told how the work goes on."""

    def stage(self, label: str, total: float | None, unit: str = ...) -> None: ...

    def advance(self, steps: float) -> None: ...


@dataclass(frozen=True)
class Problem:
    """Choose medoids among candidates, to stand for weighted items.

    Attributes
    ----------
    weights
        Of each item.
    k
        The number of medoids; 0 where a radius decides it.
    keep
        The candidates that must be medoids. They take the first slots.
    candidates
        The other candidates that may be medoids, in rising order.
    random
        The only source of chance.
    progress
        Is told of each stage, and changes nothing.
    own
        For each candidate, allowed or not, the item that it is; -1 if it is none.
    start
        Candidates to begin from, besides `keep`. They may be too few.
    radius
        `max_distance` as the user gave it. It caps an item's cost, and results report it.
    inclusion_radius
        `radius` plus the rounding tolerance. An item is within the radius if its distance is at most this value.
    reserves
        Under a radius, candidates that are chosen only for items that no other can reach.
    priority_candidates
        The nearest candidates of heavy items that cannot be medoids, heaviest first. Samples include them.
    unreachable
        The finite value that stands for a pair out of reach: at least twice any other.
    began
        The `time.monotonic()` from which a time limit counts.
    """

    weights: Weights
    k: int
    keep: Positions
    candidates: Positions
    random: np.random.Generator
    progress: Watcher
    own: Positions
    start: Positions | None = None
    radius: float = np.inf
    inclusion_radius: float = np.inf
    reserves: Positions = field(default_factory=lambda: np.zeros(0, np.intp))
    priority_candidates: Positions = field(default_factory=lambda: np.zeros(0, np.intp))
    unreachable: float = np.inf
    began: float = 0.0

    @property
    def size(self) -> int:
        """The number of items."""
        return len(self.weights)

    @property
    def free(self) -> int:
        """How many medoids are to be chosen."""
        return self.k - len(self.keep)

    @property
    def allowed(self) -> Positions:
        """The candidates that must or may be medoids, in rising order."""
        return np.union1d(self.keep, self.candidates) if len(self.keep) else self.candidates

    @property
    def given(self) -> Positions:
        """The medoids to begin with: `keep`, and then any `start`."""
        return self.keep if self.start is None else np.append(self.keep, self.start)

    def candidate_of_items(self, candidates: Positions) -> Positions:
        """For each item, which of these candidates it is; -1 if it is none of them."""
        found = np.full(self.size + 1, -1)
        found[self.own[candidates]] = candidates  # those that are no item land in the spare last cell
        return found[:-1]

    def must_be_reached(self) -> Mask:
        """The items that need a medoid within the radius: all but those of weight 0 that are only candidates."""
        is_candidate = self.candidate_of_items(np.append(self.allowed, self.reserves)) >= 0
        return (self.weights > 0) | ~is_candidate

    def restricted_to(self, stored: Stored, weights: Weights | None = None) -> "Problem":
        """The same problem in the rows and columns of stored values, which hold `keep` and `start`.

        `weights` has an entry for each of our items, and replaces their own.
        """
        row_of = np.full(len(self.own), -1)
        row_of[stored.candidates] = np.arange(len(stored.candidates))
        column_of = np.full(self.size + 1, -1)
        column_of[stored.items] = np.arange(len(stored.items))

        rows = row_of[self.candidates]
        return replace(
            self,
            weights=(self.weights if weights is None else weights)[stored.items],
            keep=row_of[self.keep],
            candidates=rows[rows >= 0],
            own=column_of[self.own[stored.candidates]],
            start=None if self.start is None else row_of[self.start],
            priority_candidates=self.priority_candidates[:0],
            unreachable=self.unreachable * stored.scale,
        )


class Solution(NamedTuple):
    """The medoids that a method found, and what else it knows by then."""

    medoids: Positions
    cost: float = np.nan
    """NaN if the method has not judged all items."""
    rounds: int = 0
    bound: float | None = None
    """No choice of medoids costs less. It equals `cost` when the optimum is proved."""
    ties: Entries | None = None
    """Every pair of an item and a slot that is nearest to it, with the metric's own value."""
    cut_short: bool = False
    """Whether `max_iter` ended a descent that would have gone on."""
    slots: Positions | None = None
    """The slot of each position, where a goal does not give every item its nearest medoid."""
    fewest: bool = False
    """Under a radius, whether it is proved that no fewer of the allowed medoids reach every item."""
