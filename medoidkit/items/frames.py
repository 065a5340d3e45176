"""Any table as a pandas frame, and the types of its columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from medoidkit.errors import InputError, KindError, require, unknown
from medoidkit.items.containers import is_frame, is_sparse


def as_table(items: Any) -> Any:
    """A pandas frame whose column names are strings."""
    import pandas as pd

    if is_frame(items):
        table = items if isinstance(items, pd.DataFrame) else items.to_pandas()
        for name, dtype in zip(items.columns, items.dtypes):
            if type(dtype).__name__ == "Enum":  # older polars hands its levels over unordered
                table[name] = pd.Categorical(table[name], dtype.categories.to_list(), ordered=True)
    elif (isinstance(items, np.ndarray) and (items.ndim <= 2 or items.dtype.names)) or (
        not is_sparse(items) and all(isinstance(row, Mapping | list | tuple | np.ndarray) for row in items)
    ):
        table = pd.DataFrame(items)
    else:
        raise KindError("a table: a data frame, a list of dicts or a dict of columns")
    table = table.rename(columns=str)
    if table.columns.nlevels > 1:
        table.columns = table.columns.map(str)
    require(len(table.columns), "The table has no columns to compare.")

    repeated = table.columns[table.columns.duplicated()]
    if len(repeated):
        raise InputError(f"The table has two columns named {repeated[0]!r}. Rename one.")
    return table


TYPES = "numeric", "date", "ordinal", "categorical", "boolean", "binary_asymmetric"


RANGED = TYPES[:3]


TYPED = "medoidkit_typed"
"""The key in a frame's `attrs` for the columns whose type was given to `read`. They are never taken for identifiers."""


SAMPLED = "medoidkit_sampled"
"""The key in a frame's `attrs` for the number of rows in the table that it is a sample of."""


_ALIASES = {"binary_symmetric": "boolean", "asymmetric": "binary_asymmetric", "nominal": "categorical"}


INFERRED = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal", "timedelta", "timedelta64"], "numeric"),
    **dict.fromkeys(["date", "datetime", "datetime64", "period"], "date"),
    "boolean": "boolean",
}


def type_of(column: Any, given: str | None, has_levels: bool = False) -> str:
    import pandas as pd

    if given is not None:
        given = _ALIASES.get(given, given)
        require(given in TYPES, unknown("column type", given, TYPES))
        return given
    if has_levels or isinstance(column.dtype, pd.CategoricalDtype):
        return "ordinal" if has_levels or column.dtype.ordered else "categorical"
    return INFERRED.get(pd.api.types.infer_dtype(column.dropna() if column.dtype == object else column), "categorical")
