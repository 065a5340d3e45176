"""The contract that every metric keeps."""

import copy
import math
import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from medoidkit.errors import InputError
from medoidkit.items.containers import one_by_one
from medoidkit.options import check_options, option_names
from medoidkit.plugin.index import Index
from medoidkit.plugin.radius import is_fraction

# Each metric decides what these are, so no type can say more.
Items: TypeAlias = Any  # as the user gave them: a list, an array, a data frame or a sparse matrix
Prepared: TypeAlias = Any  # what `prepare` returned, or a selection from it
Block: TypeAlias = Any  # an array or nested lists, indexed [item, medoid]

NearPairs = tuple[np.ndarray, np.ndarray, np.ndarray]  # rows, columns and values


class Metric:
    """A dissimilarity. Subclass it as a frozen dataclass whose fields are its options, and write `cross`.

    Values are finite and non-negative, an item is at 0 from itself, and a value depends only on its two items and
    the fitted metric. All other members are optional, and most metrics need only the first group:

    - Meaning: `fit`, `extremes`, `prepare`, `keys`, `eligible`, `notes`, and the laws `symmetric` and `triangle`.
    - Scale: `upper_bound`, `is_normalizable`, `check_radius` and `generate_null_items`.
    - Speed: `thread_safe`, `ceiling`, `tiling`, `near` and `index`.
    - Saving: `dump_items` and `load_items`.

    Attributes
    ----------
    name : str
        By default the class name in snake case.
    kinds : tuple of str
        The names of the kinds of data that it takes.
    symmetric : bool
        d(a, b) = d(b, a), so that only half of a matrix is computed.
    triangle : bool
        d(a, c) <= d(a, b) + d(b, c).
    thread_safe : bool
        `cross` may run in several threads at once, and releases the GIL. Otherwise long jobs use processes.
    is_normalizable : bool
        Values are counts, which the option `normalized=True` turns into fractions. If the user names no metric, a
        `max_distance` between 0 and 1 sets that option.
    fitted : bool
        Whether `learned` made this copy.
    state : mapping
        What `fit` learned: numbers, text, lists, dicts and arrays, so that a model can be saved.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import medoidkit as mk
    >>> @dataclass(frozen=True)
    ... class LengthGap(mk.Metric):
    ...     symmetric = True
    ...
    ...     def cross(self, items, medoids):
    ...         return [[abs(len(item) - len(medoid)) for medoid in medoids] for item in items]
    >>> mk.cluster(["a", "bb", "cccc"], k=1, metric=LengthGap()).medoids
    ['bb']
    """

    name: str = "metric"
    kinds: ClassVar[tuple[str, ...]] = ()
    symmetric: bool = False
    triangle: bool = False
    thread_safe: bool = False
    is_normalizable: bool = False
    fitted: bool = False
    state: Mapping[str, Any] = {}

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    def __post_init__(self) -> None:
        check_options(self, self.name)

    # Meaning: what the values are.

    def cross(self, items: Prepared, medoids: Prepared) -> Block:
        """The block whose entry `[i, j]` is the cost of representing `items[i]` by `medoids[j]`.

        Both arguments are selections from what `prepare` returned.
        """
        raise NotImplementedError(f"{type(self).__name__} must define cross(items, medoids).")

    def fit(self, items: Items, weights: np.ndarray) -> "Metric":
        """Learn from all items, and return `self.learned(...)`. Called once, before `prepare`."""
        return self

    def extremes(self, items: Items, weights: np.ndarray) -> np.ndarray | None:
        """The positions of the few items that `fit` must see, such as those that span a range.

        Items on Dask's workers are fitted by a sample, and by the extremes of the extremes of every shard.
        """
        return None

    def learned(self, **state: Any) -> Self:
        """A fitted copy that holds this state."""
        fitted = copy.copy(self)
        vars(fitted).update(state={**self.state, **state}, fitted=True)
        return fitted

    def prepare(self, items: Items) -> Prepared:
        """Check and pack items: into a list, or anything that slices and arrays of positions select from."""
        return items if isinstance(items, np.ndarray) else one_by_one(items)

    def keys(self, packed: Prepared) -> Iterable[Hashable] | np.ndarray | None:
        """A key (or an array row) for each item; equal keys are merged. None merges items of equal value."""
        return None

    def eligible(self, packed: Prepared) -> np.ndarray | None:
        """Which items make good medoids. The others are chosen only when there is no other way."""
        return None

    def is_symmetric(self, packed: Prepared) -> bool:
        """Whether the metric is symmetric on these items."""
        return self.symmetric

    def notes(self, packed: Prepared, weights: np.ndarray) -> list[str]:
        """What the user should know about how these items are compared."""
        return []

    # Scale: how to interpret the values.

    @property
    def upper_bound(self) -> float:
        """The largest value that the fitted metric can have for any two items; infinity if it is unbounded."""
        return math.inf

    def check_radius(self, packed: Prepared, radius: float) -> None:
        """Raise an InputError if `max_distance=radius` includes every pair, or is a fraction of a count."""
        if radius >= self.upper_bound:
            raise InputError(
                f"max_distance={radius:g} includes every pair of items, because {self.name} distances are at most "
                f"{self.upper_bound:.6g} with these options. Pass a smaller max_distance, or a metric in the unit "
                "that you mean."
            )
        if is_fraction(radius) and self.ceiling(packed) is not None:
            hint = "Set normalized=true to compare fractions, or pass" if "normalized" in option_names(self) else "Pass"
            raise InputError(
                f"max_distance={radius:g} would merge only items at distance 0, because {self.name} distances are "
                f"integers. {hint} an integer max_distance (0 for duplicates)."
            )

    def generate_null_items(self, items: Items, random: np.random.Generator) -> Items | None:
        """Return as many random items, with the marginal distribution of `items` and no cluster structure.

        Define it if `fit` smooths the distances over neighbors, which raises the silhouette of any data. `choose_k`
        refits the metric on these items, and reports structure only if the real silhouette is clearly higher.
        """
        return None

    # Speed: none of these changes a value.

    def ceiling(self, packed: Prepared) -> int | None:
        """If all values are whole numbers, a bound on them, which lets the matrix be stored narrowly."""
        return None

    def tiling(self, packed: Prepared) -> tuple[int, int]:
        """The best number of medoids in a block, and the fewest pairs that are worth a call of `cross`."""
        return 16, 16  # small, since nothing is known of what a pair costs

    def near(self, items: Prepared, medoids: Prepared, radius: float) -> NearPairs | None:
        """The rows, columns and values of the entries of `cross` up to `radius`, if there is a quick way to them."""
        return None

    def index(self, medoids: Prepared, radius: float) -> Index | None:
        """A way to find the entries up to `radius` without computing all, if there is one that pays here."""
        return None

    # Saving.

    def dump_items(self, items: Items) -> Any:
        """Medoids in a form that a model file can hold."""
        return items

    def load_items(self, saved: Any) -> Items:
        """The inverse of `dump_items`."""
        return saved


def entries_within(block: np.ndarray, radius: float) -> NearPairs:
    """The rows, columns and values of a block's entries up to `radius`."""
    if block.flags.f_contiguous and not block.flags.c_contiguous:
        columns, rows, values = entries_within(block.T, radius)
        return rows, columns, values
    limit = min(int(radius), np.iinfo(block.dtype).max) if block.dtype.kind in "iu" else np.float64(radius)
    rows, columns = np.divmod(np.flatnonzero(block <= limit), block.shape[1])
    return rows, columns, block[rows, columns]
