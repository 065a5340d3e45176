"""Items with their ids and weights."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from medoidkit.errors import require


class Cells(Protocol):
    """What a file holds about its items besides the values that are compared. It can be pickled."""

    def __len__(self) -> int: ...

    def at(self, positions: np.ndarray) -> list[dict[str, str]]:
        """These rows as they were typed, by column name."""

    @property
    def set_aside(self) -> Mapping[str, Any]:
        """The columns that are not compared but describe the items, such as an outcome."""


@dataclass(frozen=True, eq=False)
class Files:
    """The files that were joined into a dataset.

    Attributes
    ----------
    names : sequence of str
        A short name for each file.
    of_item : ndarray of int
        Which of them each item came from.
    """

    names: Sequence[str]
    of_item: np.ndarray

    @classmethod
    def of(cls, names: Sequence[str], sizes: Sequence[int]) -> "Files":
        """For items that lie file after file, so many from each."""
        return cls(names, np.repeat(np.arange(len(names)), sizes))


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Items with their ids and weights, as `read` returns them. Accepted wherever items are.

    Attributes
    ----------
    items : collection
        For a list of pairs, a CSR array whose explicit zeros are real pairs.
    ids : sequence of str
        A name for each item.
    weights : ndarray or None
    metric : str or None
        The default metric, where the file says more than the items do.
    notes : sequence of str
        What was read and what was left out.
    options : mapping
        The options of `read` that read another file in the same way.
    source : object
        Whatever the format needs to write items back as they came.
    columns : sequence of str or None
        For a distance matrix, the names of its columns, which are the candidates.
    skipped : mapping of int to str
        The ids of the file's records that are no items, such as empty reads, by their position in the file.
    files : Files or None
        If several files were joined: their `names`, and which each item is from (`of_item`).
    texts : sequence of str or None
        What stands for each item in summaries, such as the document behind an embedding.
    cells : Cells or None
        For the rows of a file, how they were typed, and the columns that are not compared.
    keep : sequence of int
        The positions of items that must be medoids, besides any that the caller keeps.
    tables : mapping of str to function
        Further tables of a result, by name. Each function takes the result and returns named columns, and can be
        pickled. `Clustering.tables` gives them as data frames, and `-o` writes each to NAME.csv.
    index : pandas.Index or None
        The index of the frame that the items came from. `Clustering.to_frame` has the same index.
    """

    items: Any
    ids: Sequence[str]
    weights: np.ndarray | None = None
    metric: str | None = None
    notes: Sequence[str] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    source: Any = None
    columns: Sequence[str] | None = None
    skipped: Mapping[int, str] = field(default_factory=dict)
    files: Files | None = None
    texts: Sequence[str] | None = None
    cells: Cells | None = None
    keep: Sequence[int] = ()
    tables: Mapping[str, Callable[[Any], Mapping[str, Any]]] = field(default_factory=dict)
    index: Any = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "ids", _as_strings(self.ids))
        if self.cells is not None and len(self.cells) != len(self):  # a copy with some of the rows
            object.__setattr__(self, "cells", None)
        if self.index is not None and len(self.index) != len(self):
            object.__setattr__(self, "index", None)
        if self.texts is not None:
            object.__setattr__(self, "texts", _as_strings(self.texts))
            require(len(self.texts) == len(self), f"There are {len(self.texts):,} texts for {len(self):,} ids.")

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} items>"


def _as_strings(column: Any) -> Sequence[str]:
    """A frame's column is looked up by label, and its cells or a range's may be no text."""
    if isinstance(column, Sequence) and (not column or isinstance(column[0], str)):
        return column
    return list(map(str, column))
