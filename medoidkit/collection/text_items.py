"""Reads in-memory items that are the text of a file: rows of strings, printed vectors, or a frame of one text column.

They go through the table reader, and give the dataset that the same data gives from a file.
"""

import csv
import io
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from medoidkit.files.table import read_table
from medoidkit.files.table.embeddings import are_vector_texts
from medoidkit.files.table.frames import MemorySource
from medoidkit.files.table.records import read_records
from medoidkit.files.table.roles import assign_roles
from medoidkit.files.table.rows import HEAD_ROWS, find_value_columns, select_modal_rows
from medoidkit.items.containers import as_items, count, is_frame, sample, sampled_strings, take
from medoidkit.items.dataset import Dataset
from medoidkit.items.frames import as_table
from medoidkit.items.index import get_ids, get_index

_FORMAT = "frame"


def read_text_items(user_items: Any, *, vectors_only: bool = False) -> Dataset | None:
    """The dataset of items that need parsing, or None for any others.

    With `vectors_only`, only printed vectors do: a named metric gets other text as it is.
    """
    if isinstance(user_items, Dataset):
        return None

    items = as_items(user_items)
    if _are_printed_vectors(items) or (not vectors_only and (_are_table_rows(items) or _has_item_column(items))):
        return _parse_items(user_items, items, {})
    return None


def read_new_items(user_items: Any, reading: Mapping[str, Any]) -> Any:
    """Parse new items as the fitted ones were, if those were read from memory. `reading` are the saved options."""
    if isinstance(user_items, Dataset) or reading.get("layout", {}).get("format") != _FORMAT:
        return user_items

    items = as_items(user_items)
    names = reading["layout"].get("row_names")
    if names and _are_string_rows(items):
        return _parse_items(
            user_items, items if list(items[0]) == names else [names, *items], {**reading, "header": True}
        )
    is_bare_column = reading["layout"].get("column") is not None and _are_printed_vectors(items)
    return _parse_items(user_items, items, reading) if is_frame(items) or is_bare_column else user_items


def _parse_items(user_items: Any, items: Any, options: Mapping[str, Any]) -> Dataset:
    import pandas as pd

    if is_frame(items):
        table = read_table(MemorySource(items), options)
    elif isinstance(items[0], str):
        name = options.get("layout", {}).get("column") or "value"
        table = read_table(MemorySource(pd.DataFrame({name: items})), options)
    else:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(items)
        table = read_table(MemorySource(data=text.getvalue().encode()), {**options, "delimiter": ","}, container="csv")

    dataset = read_records(table)
    layout = {**dataset.options["layout"], "format": _FORMAT, "row_names": table.header or table.names}
    index = get_index(user_items) if len(dataset) == count(items) else None
    return replace(dataset, ids=get_ids(user_items) or dataset.ids, index=index, options={"layout": layout})


def _are_printed_vectors(items: Any) -> bool:
    is_candidate = isinstance(items, list) and isinstance(items[0], str) and items[0].startswith("[")
    return is_candidate and are_vector_texts(sampled_strings(items) or ())


def _are_string_rows(items: Any) -> bool:
    is_array = isinstance(items, np.ndarray) and items.ndim == 2 and items.dtype.kind in "OUT"
    if not is_array and not (isinstance(items, list) and isinstance(items[0], list | tuple)):
        return False
    return all(
        isinstance(row, list | tuple | np.ndarray) and all(isinstance(cell, str) for cell in row)
        for row in sample(items)
    )


def _are_table_rows(items: Any) -> bool:
    """A 2-D array of strings is a table. Lists may be tokens, so they need one length and a column of values."""
    if not _are_string_rows(items):
        return False
    if isinstance(items, np.ndarray):
        return True

    rows = [[cell.strip() for cell in row] for row in sample(items) if any(row)]
    records = select_modal_rows(rows)
    return len(records) >= max(2, 0.9 * len(rows)) and bool(find_value_columns(records[1:]))


def _has_item_column(items: Any) -> bool:
    """Whether a frame has, besides identifiers, only one column of text or of lists."""
    if not is_frame(items):
        return False

    head = as_table(take(items, range(HEAD_ROWS)))
    if not any(dtype.kind in "OU" and dtype.name != "category" for dtype in head.dtypes):
        return False
    return all(assign_roles(read_table(MemorySource(frame))).column is not None for frame in (head, items))
