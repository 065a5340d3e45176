"""`pairwise`."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from medoidkit.collection.collection import Collection
from medoidkit.collection.gather import gather
from medoidkit.collection.text_items import read_new_items
from medoidkit.execution.settings import Runtime
from medoidkit.threads import using_cores
from medoidkit.values.given import open_values
from medoidkit.values.whole import whole_matrix

_LARGEST_COUNT = 1 << 30  # of an int32 matrix, which leaves users room to add two


def pairwise(
    items: Any,
    others: Any = None,
    *,
    metric: Any = None,
    weights: ArrayLike | None = None,
    n_jobs: int | None = None,
    memory: str | int = "2GB",
    cache: str | os.PathLike[str] | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> np.ndarray:
    """The matrix whose entry `[i, j]` is the cost of representing `items[i]` by `others[j]`.

    Parameters
    ----------
    items : list, array, sparse matrix, data frame or Dataset
        The rows.
    others : like items, optional
        The columns; by default the items again.
    metric, weights
        As for `cluster`. The metric is fitted on the columns, with these weights.
    n_jobs, memory, cache, executor, progress
        As for `cluster`.

    Returns
    -------
    array
        int32 for counts, and float64 for all else.

    Examples
    --------
    >>> pairwise(["kitten", "sitting"]).tolist()
    [[0, 3], [3, 0]]
    """
    runtime = Runtime.checked(n_jobs, memory, cache, executor, progress)
    with using_cores(runtime.n_jobs):
        columns = gather(items if others is None else others, metric, weights)
        rows = columns if others is None else gather(read_new_items(items, columns.reading), columns.metric)
    return matrix_between(rows, columns, runtime)


def matrix_between(rows: Collection, columns: Collection, runtime: Runtime) -> np.ndarray:
    """What `pairwise` returns, for items that are gathered already."""
    columns.log_notes()
    ceilings = [side.metric.ceiling(side.packed) for side in (rows, columns)]
    are_counts = all(ceiling is not None and ceiling < _LARGEST_COUNT for ceiling in ceilings)
    dtype = np.dtype(np.int32 if are_counts else float)

    height = len(rows.inverse)
    width = len(columns.inverse)
    way_out = "compute it in parts; cluster needs no such matrix"
    runtime.reserve(height * width * dtype.itemsize, f"A matrix of {height:,} x {width:,}", way_out)
    with open_values(rows, columns, runtime) as values:
        return whole_matrix(values, dtype)
