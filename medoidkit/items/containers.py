"""The containers that items arrive in: lists, arrays, sparse matrices, data frames and datasets."""

import math
import sys
from collections import UserList
from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from medoidkit.errors import InputError, InputTypeError
from medoidkit.items.dataset import Dataset

Positions = range | np.ndarray


@dataclass(frozen=True, eq=False)
class Packed:
    """A base for what `Metric.prepare` returns: a dataclass whose fields each hold one entry an item, or None."""

    def __len__(self) -> int:
        return count(next(iter(vars(self).values())))

    def __getitem__(self, index: Any) -> Self:
        return type(self)(**{name: None if part is None else take(part, index) for name, part in vars(self).items()})


def is_frame(items: Any) -> bool:
    """Whether this is a pandas or polars data frame."""
    return hasattr(items, "columns") and hasattr(items, "dtypes") and hasattr(items, "shape")


def is_sparse(items: Any) -> bool:
    """Whether this is a SciPy sparse matrix."""
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(items)


def is_dask(items: Any) -> bool:
    """Whether this is a Dask bag, array, data frame or series."""
    return hasattr(type(items), "__dask_graph__") and hasattr(type(items), "to_delayed")


def count(items: Any) -> int:
    """The number of items."""
    return items.shape[0] if is_sparse(items) else len(items)


def take(items: Any, positions: Positions) -> Any:
    """The items at some positions, in a container of the same type."""
    index = slice(positions.start, positions.stop, positions.step) if isinstance(positions, range) else positions
    if isinstance(items, list | tuple | UserList) and not isinstance(index, slice):
        return [items[position] for position in index.tolist()]
    if type(items) is np.ndarray and isinstance(index, np.ndarray) and index.dtype.kind in "iu" and items.flags.carray:
        return items.take(index, axis=0)  # for short rows, this is far quicker than indexing
    return items.iloc[index] if hasattr(items, "iloc") else items[index]


def one_by_one(items: Any) -> list[Any]:
    """The items as a list; a table's rows become dicts."""
    if is_frame(items):
        if hasattr(items, "to_dicts"):
            return items.to_dicts()
        return items.set_axis(_told_apart(items.columns), axis=1).to_dict("records")
    if is_sparse(items):
        return [items[[row]] for row in range(items.shape[0])]
    if isinstance(items, np.ndarray) and items.ndim == 1:
        return items.tolist()
    return items if isinstance(items, list) else list(items)


def _told_apart(columns: Iterable[Hashable]) -> list[Hashable]:
    """Names for the keys of a row. A second column "x" becomes "x.1", as when pandas reads a file."""
    names: dict[Hashable, None] = {}
    for column in columns:
        name = column
        repeats = 0
        while name in names:
            repeats += 1
            name = f"{column}.{repeats}"
        names[name] = None
    return list(names)


def sample(items: Any, most: int = 200) -> list[Any]:
    """Some items from all through the collection, to judge its kind by."""
    stride = math.ceil(count(items) / most)
    return one_by_one(take(items, range(0, count(items), stride)))


def as_items(items: Any) -> Any:
    """Bring what the user passed into a list, an array, a CSR matrix or a data frame."""
    if isinstance(items, Dataset):
        items = items.items
    if is_dask(items):  # for a call that needs all of them in one place
        items = items.compute()
    if isinstance(items, str | bytes) or not isinstance(items, Iterable) or getattr(items, "ndim", 1) == 0:
        raise InputTypeError(
            f"Expected a collection of items, not one {type(items).__name__}. "
            "Put the items in a list; for a file, pass medoidkit.read(path)."
        )
    if isinstance(items, Set):
        raise InputTypeError("A set has no order to report positions in. Pass sorted(items).")

    if is_sparse(items):  # first, since a DOK matrix is a dict too
        items = cast(Any, items).tocsr()
    elif isinstance(items, Mapping):
        items = _columns_to_frame(items)
    elif isinstance(items, np.ma.MaskedArray):
        items = np.ma.filled(items.astype(float), np.nan)
    elif isinstance(items, np.ndarray):
        if isinstance(items, np.matrix):
            items = np.asarray(items)
        if items.ndim == 1 and items.dtype.kind in "OUST":  # objects or text
            items = items.tolist()
    elif not is_frame(items) and not isinstance(items, list):
        items = items.to_list() if hasattr(items, "to_list") else list(items)

    if count(items) == 0:
        raise InputError("There are no items. Pass at least one.")
    return items


def _columns_to_frame(columns: Mapping[Any, Any]) -> Any:
    import pandas as pd

    sizes = {None if isinstance(each, str) or not hasattr(each, "__len__") else len(each) for each in columns.values()}
    if None in sizes or len(sizes) > 1:
        raise InputError(
            "A dict is read as the columns of a table, so its values must be lists of one length. "
            "To cluster the values themselves, pass list(items.values())."
        )
    return pd.DataFrame(dict(columns))


def is_bit_vector(item: object) -> bool:
    """Whether this is a fingerprint such as RDKit's ExplicitBitVect and SparseBitVect."""
    return hasattr(item, "GetOnBits") and hasattr(item, "GetNumBits")


def are_bit_vectors(items: Any) -> bool:
    return isinstance(items, list) and is_bit_vector(items[0])


def numeric_shapes(items: Any) -> set[tuple[int, ...]]:
    """The shapes of the items if they are all numbers or arrays of numbers; otherwise nothing."""
    if are_bit_vectors(items):  # NumPy would read them bit by bit, and some have billions
        return set()
    if is_frame(items):
        items = take(items, range(1)).to_numpy()
    if isinstance(items, np.ndarray) or is_sparse(items):
        return {items.shape[1:]} if items.dtype.kind in "biuf" else set()
    try:
        arrays = [np.asarray(item) for item in sample(items)]
        arrays = [array.astype(float) if array.ndim and None in array else array for array in arrays]
    except (TypeError, ValueError):
        return set()
    if not all(array.dtype.kind in "biuf" for array in arrays):
        return set()
    if arrays[0].ndim == 1:  # one series of another length, anywhere, makes the items series
        return {array.shape for array in arrays} | {(len(item),) for item in items if hasattr(item, "__len__")}
    return {array.shape for array in arrays}


def sampled_strings(items: Any) -> list[str] | None:
    """A sample of the items, if all of it is text."""
    if not isinstance(items, list):
        return None
    some = sample(items)
    return some if all(issubclass(each, str) for each in set(map(type, some))) else None


def are_vectors(items: Any) -> bool:
    """Whether the items are numbers, or rows of numbers of one length."""
    shapes = numeric_shapes(items)
    return len(shapes) == 1 and len(shapes.pop()) <= 1
