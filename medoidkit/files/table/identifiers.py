"""Tests whether a column identifies its rows instead of describing them. Files and frames share these rules."""

import re
from typing import Any

import numpy as np

from medoidkit.files.table import cells
from medoidkit.files.table.columns import Column, is_string_column, sample_texts
from medoidkit.files.table.libraries import pa, pc, pd
from medoidkit.files.table.type_inference import infer_text_type

HEAD = 2000
"""The cells that are tested before the whole column is. More than half of an identifier's are unique."""

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|identifier)$|^id[\W_]|^(index|key|row|#|unnamed: 0|)$)|[a-z](Id|ID)$")
_ENTITIES = (
    "account|case|client|cust|customer|doc|emp|employee|event|item|member|object|order|passenger|patient|person|"
    "product|record|respondent|row|sample|session|store|student|subject|ticket|transaction|user"
)
# These names count only for unique integers. An attached "id" counts unless it ends an ordinary word.
_WEAK_ID_NAME = re.compile(
    rf"(?i:(number|code|id|(^|[\W_])(key|no\.?|nr\.?)|({_ENTITIES})(key|no))$)|[a-z](Key|No|Nr)$"
)
_WORD_ENDING_IN_ID = re.compile(
    r"(?i:(paid|laid|(^|[\W_])aid|caid|bid|(ac|val|lip|rap|sol|hum|br|gr|flu|liqu|cov|am|ox|rig|[lrnv]o|(^|[\W_])[mk])id)$)"
)
_MAX_CATEGORIES = 20  # text with more unique values, most of which never repeat, is names or prose
_SAMPLE_SIZE = 200  # cells
_MIN_COUNTER_ROWS = 100  # a shorter run of 1, 2, 3, ... may be hours, days or weeks


def is_identifier(name: str, column: Column, *, is_first: bool, is_alone: bool, rows: int | None = None) -> bool:
    """Whether a column has an id-like name, text that never repeats, or integers that count the rows.

    `rows` is the length of the whole column, if `column` is a sample of it.
    """
    if not (is_string_column(column) or pa.types.is_integer(column.type)):
        return False

    head = _drop_empty(column[:HEAD]).cast(pa.string())
    unique_count = len(pc.unique(head))
    if len(head) > 1 and ID_NAME.search(name) and unique_count > len(head) / 2:
        return True
    if len(head) < 2 or unique_count < len(head):
        return False

    filled = _drop_empty(column)
    if len(filled) <= len(column) / 2:
        return False
    if is_text(filled):
        return (len(filled) > 3 or is_alone) and is_unique(filled)
    if is_alone or not pc.all(pc.ascii_is_decimal(head)).as_py():
        return False
    is_named = _WEAK_ID_NAME.search(name) and not _WORD_ENDING_IN_ID.search(name)
    return bool(is_named or _is_row_counter(filled, rows or len(column), is_first)) and is_unique(filled)


def is_text(column: Column) -> bool:
    """Whether most cells are words, or digits with leading zeros."""
    sample = [cell for cell in sample_texts(column, _SAMPLE_SIZE) if not cells.is_missing(cell)]
    if 2 * sum(bool(re.fullmatch(r"0\d+", cell)) for cell in sample) > len(sample):
        return True
    return 2 * sum(map(cells.is_value, sample)) < len(sample) and infer_text_type(sample) in ("categorical", "boolean")


def is_free_text(values: Any) -> bool:
    """Whether a column of a frame holds names or prose, and not categories."""
    head = pd.Series(values).iloc[:HEAD]
    return bool(head.dtype.kind == "O" and head.nunique() > max(_MAX_CATEGORIES, head.count() / 2))


def is_unique(column: Column) -> bool:
    """Whether no cell repeats. Increasing integers need no hash table."""
    integers = _parse_integers(column)
    return (integers is not None and _is_increasing(integers)) or len(pc.unique(column)) == len(column)


def _drop_empty(column: Column) -> Column:
    is_filled = pc.not_equal(column, "").fill_null(False) if is_string_column(column) else column.is_valid()
    return column if pc.all(is_filled).as_py() else column.filter(is_filled)


def _parse_integers(column: Column) -> np.ndarray | None:
    try:
        column[:1].cast(pa.int64())  # Arrow is slow to fail on a long column
        return None if column.null_count else column.cast(pa.int64()).to_numpy(zero_copy_only=False)
    except pa.ArrowException:
        return None


def _is_increasing(integers: np.ndarray) -> bool:
    return bool((integers[1:] > integers[:-1]).all())


def _is_row_counter(column: Column, row_count: int, is_first: bool) -> bool:
    """A first column may count in any order and from any start. Another must increase from 0 or 1."""
    integers = _parse_integers(column)
    if integers is None or int(integers.max()) - int(integers.min()) >= row_count:
        return False
    if is_first:
        return len(integers) > 4
    return len(integers) >= _MIN_COUNTER_ROWS and integers[0] in (0, 1) and _is_increasing(integers)
