"""Builds the `Dataset` of a table whose rows are the items."""

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from medoidkit.display import printable
from medoidkit.errors import InputError
from medoidkit.files.table.columns import format_column, sample_texts
from medoidkit.files.table.conversion import TYPES, Values
from medoidkit.files.table.embeddings import extract_items, find_document_column
from medoidkit.files.table.identifiers import is_free_text
from medoidkit.files.table.libraries import pa, pd
from medoidkit.files.table.roles import Roles, assign_roles, is_identifier_column
from medoidkit.files.table.table import Table
from medoidkit.items.dataset import Dataset
from medoidkit.items.frames import TYPED
from medoidkit.items.lazy_ids import convert_ids

_MAX_LISTED_NAMES = 20
_MIN_EMBEDDING_WIDTH = 51  # so many numeric columns, and no others, are shown by the text beside them


@dataclass(frozen=True, eq=False)
class TableCells:
    """The `cells` of a dataset that was read from a table. The `unused` columns are converted on demand."""

    table: Table
    features: Sequence[str]
    unused: Sequence[str]

    def __len__(self) -> int:
        return len(self.table)

    def at(self, positions: np.ndarray) -> list[dict[str, str]]:
        columns = {
            name: format_column(self.table.columns[name].take(positions)).fill_null("") for name in self.features
        }
        return pa.table(columns).to_pylist() if columns else [{} for _ in positions]

    @functools.cached_property
    def set_aside(self) -> dict[str, Values]:
        names = [name for name in self.unused if not pa.types.is_nested(self.table.columns[name].type)]
        columns = {name: self._convert_unused(name) for name in names if not is_identifier_column(self.table, name)}
        return {name: values for name, values in columns.items() if not is_free_text(values)}

    def _convert_unused(self, name: str) -> Values:
        """Booleans keep their spelling. A column that was ignored for its invalid cells is text."""
        table = replace(self.table, notes=[])
        if table.type_of(name) != "boolean":
            with contextlib.suppress(InputError):
                return table.convert({name: None})[name]
        return table.convert({name: "categorical"})[name]

    def __getstate__(self) -> dict[str, Any]:
        """Without the file's text."""
        return {**vars(self), "table": self.table.detach()}


def read_records(table: Table, roles: Roles | None = None) -> Dataset:
    """The rows as a dataset, whose `options` read another file in the same way."""
    roles = roles or assign_roles(table)
    items, ids, weights = convert_records(table, roles)
    types = {name: table.type_of(name) for name in roles.features}
    unused = [name for name in table.names if name not in (roles.id, roles.weight, roles.column) and name not in types]
    documents = find_embedded_documents(table, roles)

    summary = "ids are row positions, from 0" if roles.id is None else f"id: {roles.id or 'the unnamed column'}"
    notes = [f"{len(table):,} rows; {summary}" + (f"; weight: {roles.weight}" if roles.weight else "")]
    for column_type in (*TYPES, "ordinal"):
        if names := [name for name in types if types[name] == column_type]:
            notes.append(f"{column_type}: {_format_names(names)}")
    if roles.column is not None:
        notes.append(f"the {roles.item_type} of column {roles.column}")
    if documents:
        notes.append(f"shown by the text of column {documents}")

    schema = replace(table.schema, types=types, id=roles.id, weight=roles.weight, column=roles.column)
    options = {**schema.as_options(), "id": None, "weight": None, "ignore": None, "types": None}
    texts = table.texts(documents) if documents else None
    cells = TableCells(table, list(types), [name for name in unused if name != documents])
    return Dataset(
        items, ids, weights, None, [*notes, *roles.notes, *table.notes], options, table, texts=texts, cells=cells
    )


def convert_records(table: Table, roles: Roles) -> tuple[Any, Sequence[str], np.ndarray | None]:
    """Return the items (a data frame, or the cells of one column), their ids and their weights."""
    weights = table.weights(roles.weight) if roles.weight else None
    if roles.column is not None:
        items = extract_items(table, roles.column, roles.item_type)
    else:
        items = pd.DataFrame(table.convert(roles.features), copy=False)
        if typed := [name for name, column_type in roles.features.items() if column_type]:
            items.attrs[TYPED] = typed
    return items, table.positions() if roles.id is None else convert_ids(table.format_cells(roles.id)), weights


def find_embedded_documents(table: Table, roles: Roles) -> str | None:
    """The column of the texts behind embeddings. Short texts, such as titles, may have become the ids."""
    is_wide = len(roles.features) >= _MIN_EMBEDDING_WIDTH and set(map(table.type_of, roles.features)) == {"numeric"}
    if roles.item_type != "vectors" and not is_wide:
        return None

    others = [name for name in table.names if name not in (roles.id, roles.weight) and name not in roles.features]
    documents = find_document_column(table, others)
    if documents or roles.id is None:
        return documents
    are_phrases = np.mean([" " in text for text in sample_texts(table.columns[roles.id], 200)] or [False]) > 0.5
    return find_document_column(table, [roles.id]) if are_phrases else None


def _format_names(names: list[str]) -> str:
    shown = ", ".join(printable(name, 30) for name in names[:_MAX_LISTED_NAMES])
    return shown if len(names) <= _MAX_LISTED_NAMES else f"{shown} and {len(names) - _MAX_LISTED_NAMES:,} more"
