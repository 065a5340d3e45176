"""Operations on a column, which is an Arrow chunked array."""

import json
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

import numpy as np

from medoidkit.files.table.libraries import pa, pc

Column: TypeAlias = Any  # pyarrow.ChunkedArray, which has no type hints
_Result = TypeVar("_Result")


class CellError(Exception):
    """A cell cannot be converted. `problem` continues the sentence "In column 'x', '<0.5' ..."."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row = int(row)
        self.problem = problem


def map_columns(function: Callable[[Any], _Result], columns: Iterable[Any]) -> list[_Result]:
    """`map` on a thread pool. Arrow's kernels release the GIL."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(function, columns))


def is_string_column(column: Column) -> bool:
    return bool(column.type == pa.string())


def is_number_list_column(column: Column) -> bool:
    """Whether each cell is a list of numbers, or a list of such lists."""
    inner = column.type
    while pa.types.is_list(inner) or pa.types.is_large_list(inner) or pa.types.is_fixed_size_list(inner):
        inner = inner.value_type
    return inner != column.type and (pa.types.is_floating(inner) or pa.types.is_integer(inner))


def build_string_column(texts: Sequence[str | None]) -> Column:
    return pa.chunked_array([texts], pa.string())


def encode_column(column: Column) -> tuple[np.ndarray, list[str]]:
    """Return each row's code (-1 for null), and the unique cells in order of appearance."""
    encoded = column.dictionary_encode().combine_chunks()
    return encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary.to_pylist()


def find_first_row(column: Column, pattern: str, *, matches: bool = True) -> int | None:
    """The first non-null row that matches the regular expression, or with `matches=False` the first that does not."""
    row = pc.index(pc.match_substring_regex(column, pattern), matches).as_py()
    return None if row < 0 else row


def find_leading_zeros(column: Column) -> int | None:
    """The first row of a string column that is written like a postcode, such as "02139"."""
    starts_with_zero = pc.and_(pc.starts_with(column, "0"), pc.greater(pc.binary_length(column), 1))
    if not pc.any(pc.ascii_is_decimal(column.filter(starts_with_zero))).as_py():
        return None
    return find_first_row(column, r"^0\d+$")


def sample_texts(column: Column, size: int) -> list[str]:
    """Up to `size` evenly spaced, non-empty cells as text. A sparse column gives its first unique cells."""
    texts = [format_cell(column[row].as_py()) for row in range(0, len(column), 1 + len(column) // size)]
    if not any(texts) and is_string_column(column):
        texts = column.unique().drop_null()[:size].to_pylist()
    return [text for text in texts if text]


def format_cell(cell: object) -> str:
    """A typed cell as text: None is empty, 7.0 is "7", and lists and objects are JSON."""
    if cell is None:
        return ""
    if isinstance(cell, list | dict):
        return json.dumps(cell, default=str)
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)


def format_column(column: Column) -> Column:
    """A typed column as a string column, by `format_cell`. Nulls stay null."""
    if is_string_column(column):
        return column
    if pa.types.is_integer(column.type):
        return column.cast(pa.string())
    return build_string_column([None if cell is None else format_cell(cell) for cell in column.to_pylist()])
