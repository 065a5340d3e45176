"""Decides the role of each column in a table of records: id, weight, the items themselves, or a feature."""

from dataclasses import dataclass, field

import numpy as np

from medoidkit.errors import require, unknown
from medoidkit.files.table.conversion import TYPES
from medoidkit.files.table.embeddings import find_document_column, has_number_lists, infer_item_type
from medoidkit.files.table.identifiers import ID_NAME, is_identifier, is_text, is_unique
from medoidkit.files.table.raw_table import RawTable
from medoidkit.files.table.schema import Schema, listed
from medoidkit.files.table.table import Table

_MAX_ID_LENGTH = 40  # characters, on average; longer unique text is prose


@dataclass
class Roles:
    """Column names by role. `column` holds the items, of `item_type`; if it is None, the `features` are compared."""

    id: str | None
    weight: str | None
    column: str | None
    features: dict[str, str | None]  # the type of each, or None to infer it
    notes: list[str] = field(default_factory=list)
    item_type: str = "rows"


def assign_roles(table: Table) -> Roles:
    """The roles that the options name. The others come from a saved schema, or are inferred."""
    options = table.options
    named = {role: table.find(options[role]) for role in ("id", "weight", "column") if role in options}
    ignored = [table.find(name) for name in listed(options.get("ignore"))]
    user_types = {table.find(name): column_type for name, column_type in options.get("types", {}).items()}
    for column_type in user_types.values():
        require(column_type in TYPES, unknown("column type", column_type, TYPES))

    features = {name: user_types.get(name) for name in table.names if name not in (*named.values(), *ignored)}
    notes = [f"left out: {', '.join(ignored)}"] if ignored else []
    roles = Roles(named.get("id"), named.get("weight"), named.get("column"), features, notes)

    saved = Schema.of(options)
    table.accepts_types = saved.types is None
    if saved.types is None:
        _infer_roles(table, roles)
    else:
        _restore_roles(table, roles, saved)

    if roles.column is not None:
        roles.features = {}
        roles.item_type = infer_item_type(table, roles.column)
    elif not roles.features:
        raise table.source.error("no column is left to compare. Ignore fewer, or name a text --column.")
    return roles


def _restore_roles(table: Table, roles: Roles, saved: Schema) -> None:
    """Give the columns the roles, names and types that they had in the file that a model was fitted to."""
    present = {name.casefold(): name for name in table.names}
    if roles.id is None and saved.id is not None:
        roles.id = present.get(saved.id.casefold())
    if roles.weight is None and saved.weight is not None:
        roles.weight = present.get(saved.weight.casefold())
    if roles.column is None and saved.column is not None:
        roles.column = table.find(saved.column)

    roles.features = dict(saved.types or {})
    saved_names = {table.find(name): name for name in roles.features}
    table.columns = {saved_names.get(name, name): column for name, column in table.columns.items()}


def _infer_roles(table: Table, roles: Roles) -> None:
    """Leave identifiers out. If one column of text or lists remains, its cells are the items."""
    untyped = [name for name, column_type in roles.features.items() if column_type is None]
    lists = [name for name in untyped if has_number_lists(table.columns[name])]
    identifiers = [name for name in untyped if name not in lists and is_identifier_column(table, name)]
    if roles.column is None and identifiers and len(identifiers) == len(roles.features):
        identifiers.remove(max(identifiers, key=lambda name: (not ID_NAME.search(name), _get_mean_length(table, name))))

    if roles.id is None:
        ranked = sorted(identifiers, key=lambda name: (name not in table.index, not ID_NAME.search(name)))
        roles.id = next((name for name in ranked if _is_valid_id(table, name)), None)
    if roles.column is not None:
        return

    documents = find_document_column(table, [name for name in untyped if name != roles.id]) if lists else None
    roles.features = {name: roles.features[name] for name in roles.features if name not in (*identifiers, documents)}
    if dropped := [name for name in identifiers if name not in (roles.id, documents)]:
        roles.notes.append(
            f"left out, as identifiers or free text: {', '.join(dropped)} (to cluster one, use --column)"
        )

    remaining = [name for name in untyped if name in roles.features]
    if len(roles.features) == len(remaining) == 1 and (lists or is_text(table.columns[remaining[0]])):
        roles.column = remaining[0]
    elif lists:
        raise table.source.error(
            f"column {lists[0]!r} holds lists of numbers, which cannot be compared along with other columns. "
            f"Cluster them with --column {lists[0]}, or the rest with --ignore {lists[0]}."
        )


def is_identifier_column(table: RawTable, name: str) -> bool:
    """A pandas index is one. So is a column that identifies the rows of each file, since ids may restart in each."""
    if name in table.index and len(table.index) < len(table.names):
        return True

    is_first = name == next((other for other in table.columns if other not in table.index), None)
    is_alone = len(table.columns) == 1
    if is_identifier(name, table.columns[name], is_first=is_first, is_alone=is_alone, rows=table.sampled_row_count):
        return True
    return table.is_multi_file and all(is_identifier_column(file, name) for file in table.segments)


def _get_mean_length(table: Table, name: str) -> float:
    return float(np.mean([len(str(cell)) for cell in table.columns[name][:200].to_pylist()]))


def _is_valid_id(table: Table, name: str) -> bool:
    files = table.segments if table.is_multi_file else [table]
    return _get_mean_length(table, name) <= _MAX_ID_LENGTH and all(is_unique(file.columns[name]) for file in files)
