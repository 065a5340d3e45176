"""A kind of data: how to recognise it, its default metric, and how to present its clusters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from medoidkit.plugin.metric import Items
from medoidkit.plugin.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Default:
    """The metric that a kind chooses for some items, when the user names none.

    Attributes
    ----------
    metric : str
        Its name.
    options : mapping
        The options that make it right for these items. A saved model keeps them.
    notes : sequence of str
        A sentence for each choice that departs from the textbook, with the way to undo it.
    """

    metric: str
    options: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()


class Kind:
    """A kind of data: how to recognise it, its default metric, and how to present its clusters.

    Only `recognises` is required. A method that fails is reported and skipped.

    Attributes
    ----------
    name : str
        What metrics list in their `kinds`.
    metric : str
        The name of its default metric.
    rank : int
        Of the kinds that recognise some items, the highest rank picks the metric. Built-in ones are below 100.
    """

    name: ClassVar[str]
    metric: ClassVar[str]
    rank: ClassVar[int] = 100

    def recognises(self, items: Items) -> bool:
        """Whether the items are of this kind. It should look at a sample only."""
        raise NotImplementedError

    def default(self, items: Items, given: Mapping[str, Any]) -> Default:
        """The metric for items of this kind. `given` holds the user's own options for it, which must stand."""
        return Default(self.metric)

    def choose_default_for_radius(self, items: Items, given: Mapping[str, Any], radius: float) -> Default:
        """Return the metric for a call with `max_distance=radius`. Define it if the radius implies another metric."""
        return self.default(items, given)

    def describe(self, result: Result) -> list[str] | None:
        """A phrase for each cluster that says what sets it apart."""
        return None

    def profile(self, result: Result) -> Mapping[str, Any] | None:
        """Named columns with a value for each item, whose means or shares in each cluster make `result.profile()`.

        Arrays of numbers, dates and durations are averaged; any other column holds categories.
        """
        return None

    def facts(self, result: Result) -> Mapping[str, Sequence[Mapping[str, Any]]]:
        """Small tables for the summary, by name: each a list of rows of text and numbers, with the same keys."""
        return {}

    def notes(self, result: Result) -> list[str]:
        """Warnings about this clustering."""
        return []

    def plot(self, result: Result, figure: "Figure") -> bool:
        """Draw the clusters on an empty matplotlib figure, and return whether there was anything to draw."""
        return False
