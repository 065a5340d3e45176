"""Restricts a table of items to the columns that its candidates also have."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from medoidkit.items.containers import is_frame
from medoidkit.items.coordinates import coordinate_columns
from medoidkit.items.dataset import Dataset
from medoidkit.items.frames import as_table, type_of
from medoidkit.plugin.defaults import Unnamed
from medoidkit.plugin.registry import as_metric


def align_with_candidates(items: Any, candidates: Any, metric: Any) -> tuple[Any, list[str]]:
    """Apply `select_shared_columns` if `candidates` is a table and `metric` is the default or one for tables only."""
    candidate_table = candidates.items if isinstance(candidates, Dataset) else candidates
    if not is_frame(candidate_table):
        return items, []
    if metric is not None and not isinstance(metric, Unnamed):
        named_metric = as_metric(metric)
        if named_metric.fitted or tuple(named_metric.kinds) != ("tables",):
            return items, []
    return select_shared_columns(items, map(str, candidate_table.columns))


def select_shared_columns(items: Any, candidate_columns: Iterable[str]) -> tuple[Any, list[str]]:
    """Return `items`, a frame or a `Dataset`, without the columns that the candidates lack, and a note that names them.

    `items` is returned unchanged if the candidates may have those columns under other names.
    """
    table = items.items if isinstance(items, Dataset) else items
    if not is_frame(table):
        return items, []

    candidate_names = {name.casefold() for name in candidate_columns}
    shared = [name for name in table.columns if str(name).casefold() in candidate_names]
    missing = [str(name) for name in table.columns if name not in shared]
    if not shared or not missing or _may_be_renamed(table, shared, len(candidate_names)):
        return items, []

    notes = [f"The candidates lack {', '.join(missing)}, so only the other columns are compared."]
    if not isinstance(items, Dataset):
        return table[shared], notes

    options = dict(items.options)
    if types := options.get("layout", {}).get("types"):  # a saved model must not require the dropped columns
        options["layout"] = {**options["layout"], "types": {name: types[name] for name in types if name in shared}}
    return replace(items, items=table[shared], options=options), notes


def _may_be_renamed(table: Any, shared: list[Any], candidate_column_count: int) -> bool:
    """Whether only one coordinate is shared, or too few numeric columns: two if the candidates have other columns."""
    coordinates = coordinate_columns(list(map(str, table.columns))) or ()
    numeric = {name for name, column in as_table(table).items() if type_of(column, None) == "numeric"}
    required_count = min(len(numeric), 2 if candidate_column_count > len(shared) else 1)
    return sum(name in shared for name in coordinates) == 1 or len(numeric & set(map(str, shared))) < required_count
