"""Columns of lists: vectors and series, stored as lists or written as text such as "[0.1, 0.2, 0.3]"."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from medoidkit.files.table.columns import Column, find_first_row, is_number_list_column, is_string_column, sample_texts
from medoidkit.files.table.identifiers import is_text
from medoidkit.files.table.libraries import pa, pc
from medoidkit.files.table.table import Table

_SAMPLE_SIZE = 20  # cells
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_VECTOR = rf"^\[\s*{_NUMBER}(?:[,\s]+{_NUMBER})*\s*\]$"
_VECTOR_START = re.compile(rf"\[\s*(?:{_NUMBER}[,\s]+){{2}}[-+.\d]")  # two numbers in brackets may be an interval


def are_vector_texts(sample: Sequence[str]) -> bool:
    """Whether these strings are lists of numbers, as JSON, Python or NumPy print them."""
    return bool(sample) and all(map(_VECTOR_START.match, sample)) and any("." in text for text in sample)


def has_number_lists(column: Column) -> bool:
    """Whether a column holds lists of numbers, stored or as text."""
    if not is_string_column(column):
        return is_number_list_column(column)
    return (column[0].as_py() or "[").startswith("[") and are_vector_texts(sample_texts(column, _SAMPLE_SIZE))


def infer_item_type(table: Table, name: str) -> str:
    """What the cells of a column are as items: "text", "lists" (of tokens), "vectors" or "series"."""
    column = table.columns[name]
    if not table.schema.normalizes_text or pa.types.is_struct(column.type) or pa.types.is_map(column.type):
        return "text"
    if not has_number_lists(column):
        return "lists" if pa.types.is_nested(column.type) else "text"

    lists, lengths = _parse_number_lists(table, name)
    return "series" if pa.types.is_nested(lists.type.value_type) or np.ptp(lengths) else "vectors"


def extract_items(table: Table, name: str, item_type: str) -> Any:
    """The cells of a column as items of a type that `infer_item_type` returns."""
    if item_type == "text":
        return table.texts(name)
    if item_type == "lists":
        return [cell or [] for cell in table.columns[name].to_pylist()]

    lists, lengths = _parse_number_lists(table, name)
    numbers = pc.list_flatten(lists)
    if pa.types.is_nested(numbers.type):
        return [np.array(cell, float) for cell in lists.to_pylist()]
    if item_type == "series":
        return np.split(numbers.to_numpy().astype(float), np.cumsum(lengths))[:-1]
    if (lengths != lengths[:1]).any():
        problem = f"column {name!r} has a list of another length than the sampled rows. For series, raise --memory."
        raise table.error(int(np.argmax(lengths != np.median(lengths))), problem)
    return numbers.to_numpy().reshape(len(lengths), lengths.max(initial=0))


def _parse_number_lists(table: Table, name: str) -> tuple[Column, np.ndarray]:
    """The column as Arrow lists, and their lengths, none of which may be 0."""
    lists = table.columns[name]
    if is_string_column(lists):
        if (row := find_first_row(lists.fill_null(""), _VECTOR, matches=False)) is not None:
            raise table.cell_error(name, row, "is no complete list of numbers. Correct it, or drop the row")
        numbers = pc.replace_substring(pc.utf8_trim(lists, "[], \t\r\n"), ",", " ")
        lists = pc.ascii_split_whitespace(numbers).cast(pa.list_(pa.float64()))

    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    if not lengths.all():
        raise table.error(lengths.argmin(), f"column {name!r} has no numbers here. Fill it in, or drop the row.")
    return lists, lengths


def find_document_column(table: Table, names: Sequence[str]) -> str | None:
    """Of these columns, the one with the longest mostly unique text: the documents that were embedded."""
    mean_lengths = {}
    for name in names:
        column = table.columns[name]
        sample = sample_texts(column, 10 * _SAMPLE_SIZE) if is_string_column(column) else []
        if len(set(sample)) > len(sample) / 2 and is_text(column) and not has_number_lists(column):
            mean_lengths[name] = np.mean(list(map(len, sample)))
    return max(mean_lengths, key=mean_lengths.__getitem__, default=None)
