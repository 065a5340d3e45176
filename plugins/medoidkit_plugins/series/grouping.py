"""Assigns the rows of a long table to series by their id."""

import unicodedata
from collections.abc import Callable

import numpy as np

from medoidkit.files.table import Table, cells


def read_groups(table: Table, id_column: str | None) -> tuple[np.ndarray, list[str]]:
    """Return the series index of each row, and the id of each series. A wide table is one group."""
    import pandas as pd
    import pyarrow as pa

    if id_column is None:
        return np.zeros(len(table), np.int32), [""]

    column = table.columns[id_column]
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_integer(column.type) or column.type in (pa.string(), pa.large_string()):
        # Only the unique ids become Python objects.
        encoded = column.dictionary_encode(null_encoding="encode").combine_chunks()
        codes, ids = pd.factorize(encoded.dictionary.cast(pa.string()).fill_null("").to_numpy(zero_copy_only=False))
        return codes.astype(np.int32)[encoded.indices.to_numpy()], list(ids)

    codes, ids = pd.factorize(np.array(table.texts(id_column), object))
    return codes.astype(np.int32), list(ids)


def normalize_id(name: str) -> str:
    """Return the key that spellings of one id share: without letter case, character width and a final period."""
    return cells.fold_case(unicodedata.normalize("NFKC", name).removesuffix("."))


def merge_ids(groups: np.ndarray, ids: list[str], get_key: Callable[[str], str]) -> tuple[np.ndarray, list[str]]:
    """Merge the groups whose ids have the same key. Each keeps its first spelling."""
    import pandas as pd

    codes, _ = pd.factorize(np.array(list(map(get_key, ids)), object))
    first_indices = np.unique(codes, return_index=True)[1]
    return codes.astype(np.int32)[groups], [ids[index] for index in first_indices]


def has_conflicting_ids(groups: np.ndarray, ids: list[str], times: np.ndarray) -> bool:
    """Whether ids with the same `normalize_id` key identify different series.

    They do if two of them have a row at the same time, or if two have irregular capitalization ("aBc", "AbC").
    """
    import pandas as pd

    irregular_ids = [name for name in ids if name not in (name.lower(), name.upper(), name.title(), name.capitalize())]
    if len(set(map(str.casefold, irregular_ids))) < len(irregular_ids):
        return True

    steps = pd.DataFrame({"group": groups, "time": times}).drop_duplicates()
    steps["group"] = merge_ids(steps["group"].to_numpy(), ids, normalize_id)[0]
    return bool(steps.duplicated().any())
