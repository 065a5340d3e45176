"""The pandas index of the input, which results are aligned with, and the ids that it gives."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from medoidkit.items.containers import is_dask
from medoidkit.items.dataset import Dataset


@dataclass(frozen=True, eq=False)
class IndexIds(Sequence[str]):
    """The labels of a pandas index, converted to `str` on access. The levels of a MultiIndex are joined by ":"."""

    labels: Any

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, position: Any) -> Any:
        label = self.labels[position]
        if isinstance(position, slice):
            return IndexIds(label)
        return ":".join(map(str, label)) if isinstance(label, tuple) else str(label)


def get_index(items: Any) -> Any:
    """Return the index of a frame, a Series or a `Dataset`, or None. The index of a Dask collection is lazy."""
    pandas = sys.modules.get("pandas")
    is_pandas = pandas is not None and isinstance(items, pandas.DataFrame | pandas.Series)
    return getattr(items, "index", None) if is_pandas or is_dask(items) or isinstance(items, Dataset) else None


def get_ids(items: Any) -> Sequence[str] | None:
    """Return the ids of a `Dataset`, or the labels of a named or non-default pandas index; otherwise None."""
    if isinstance(items, Dataset):
        return items.ids
    index = get_index(items)
    if index is None or is_dask(index):
        return None

    import pandas as pd

    is_default = index.name is None and index.equals(pd.RangeIndex(len(index)))
    return None if is_default else IndexIds(index)
