"""A user's items, packed by their fitted metric, with their copies merged."""

import logging
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from medoidkit.errors import InputError, InputTypeError, require
from medoidkit.items.containers import is_frame, one_by_one, take
from medoidkit.items.dataset import Cells
from medoidkit.plugin.kind import Kind
from medoidkit.plugin.metric import Metric
from medoidkit.plugin.registry import kinds_of


@dataclass(frozen=True, kw_only=True)
class Collection:
    """The items of a call, or its candidates. A *position* counts them as given, and a *distinct item* once merged."""

    items: Any
    """As given, in a list, an array, a sparse matrix or a frame."""
    ids: Sequence[str] | None = None
    index: Any = None
    """The pandas index of the input, if it has one."""
    texts: Sequence[str] | None = None
    cells: Cells | None = None
    item_weights: np.ndarray
    metric: Metric
    """Fitted."""
    packed: Any
    """The distinct items, as the metric prepared them."""
    weights: np.ndarray
    """Of each distinct item, its copies included."""
    positions: np.ndarray
    """Where each distinct item first appears."""
    inverse: np.ndarray
    """Which distinct item each position holds."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The options of `read` that read another file in the same way."""
    keep: Sequence[int] = ()
    """The positions that the dataset wants as medoids."""
    tables: Mapping[str, Callable[[Any], Mapping[str, Any]]] = field(default_factory=dict)
    """The further tables that it offers of a result."""
    offset: int = 0
    """The position of the first item, when this is one part of a longer input."""
    drawn_from: np.ndarray | None = None
    """The position of each item in a longer input, when this is a sample of it."""
    notes: Sequence[str] = ()
    """What was chosen for the user."""

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def compares_items(self) -> bool:
        """Whether any two items have a value, as silhouettes and most plots need."""
        return True

    def inspected(self) -> Self:
        """With any values that came with the items checked. A metric's values are checked as they are computed."""
        return self

    def merged_further(self, memory: int) -> Self:
        """The same items with more copies merged, where that only saves work and may be done without."""
        return self

    def at(self, positions: np.ndarray) -> Any:
        """These items, in the container that they came in."""
        return take(self.items, positions)

    def shown(self, positions: np.ndarray) -> list[Any]:
        """These items one by one, for a reader; None for each if there is nothing to show."""
        if self.texts is not None:
            return [self.texts[position] for position in positions.tolist()]
        if self.cells is not None and is_frame(self.items):
            return self.cells.at(positions)
        return one_by_one(self.at(positions)) if len(positions) else []

    def id_of(self, position: int) -> str:
        return str(self.in_input(position)) if self.ids is None else self.ids[position]

    def ids_of(self, positions: np.ndarray) -> list[str]:
        if self.ids is not None:
            return list(map(self.ids.__getitem__, positions.tolist()))
        return list(map(str, (positions if self.drawn_from is None else self.drawn_from[positions]).tolist()))

    def in_input(self, position: int) -> int:
        """Where the user finds the item at one of our positions."""
        return int(self.offset + position if self.drawn_from is None else self.drawn_from[position])

    def kind(self) -> Kind | None:
        """The kind of data that the metric takes the items for."""
        for kind in kinds_of(self.items):
            if kind.name in self.metric.kinds or not self.metric.kinds:
                return kind
        return None

    def mention(self, distinct: int) -> str:
        """How a message refers to a distinct item."""
        position = self.positions[distinct]
        if self.ids is not None:
            return mention(self.in_input(position), self.ids[position], None)
        return mention(self.in_input(position), None, self.shown(np.array([position]))[0])

    def log_notes(self) -> None:
        """Say what was chosen and how these items are compared, for calls whose result has no `notes`."""
        for note in [*self.notes, *self.metric.notes(self.packed, self.weights)]:
            logging.getLogger("medoidkit").warning(note)


def mention(position: int, id: str | None, item: Any) -> str:
    """How a message refers to an item: by its position, and by its id or else its start."""
    if id is not None:
        return f"{position} (id {id!r})"
    return str(position) if item is None else f"{position} ({reprlib.repr(item)})"


def checked_weights(given: Any, size: int) -> np.ndarray:
    """A weight for each of so many items; 1 by default."""
    if given is None:
        return np.ones(size)
    try:
        weights = np.array(given, float)
    except (TypeError, ValueError):
        raise InputTypeError("weights must be numbers, one for each item.") from None
    require(
        weights.shape == (size,), f"Pass one weight for each of the {size} items; weights has shape {weights.shape}."
    )

    is_sound = np.isfinite(weights) & (weights >= 0)
    if not is_sound.all():
        position = is_sound.argmin()
        raise InputError(
            f"The weight at position {position} is {weights[position]}. Weights must be finite and not negative."
        )
    require(weights.any(), "All weights are zero. At least one item must count.")
    return weights
