"""Concatenates the tables of several files or partitions, so that each column gets one type."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from medoidkit.files.table.columns import Column, is_string_column
from medoidkit.files.table.libraries import pa
from medoidkit.files.table.table import Table
from medoidkit.files.table.typed_cells import format_mixed_cells


def stack_files(tables: Sequence[Table]) -> Table:
    """The rows of several files, which must have the same columns, in any order and letter case."""
    first = tables[0]
    tables = [match_column_names(table, first.names) for table in tables]
    for table in tables:
        if differing := sorted(set(table.names) ^ set(first.names)):
            raise table.source.error(
                f"its columns are not those of {first.source.name} (only one has {differing[0]!r}). Give files with "
                "the same columns; if a header was misjudged, use --header or --no-header."
            )
        if (table.stored.delimiter == ";") != (first.stored.delimiter == ";"):
            raise table.source.error(
                f"only one of it and {first.source.name} has semicolons, so their decimal marks may differ. "
                "Save both with the same delimiter."
            )
    return replace(concatenate_tables(tables), is_multi_file=True)


def match_column_names(table: Table, names: Sequence[str]) -> Table:
    """Rename the columns that differ from one of `names` in letter case alone."""
    spellings = {name.casefold(): name for name in names if name not in table.columns}
    renamed = {name: name if name in names else spellings.pop(name.casefold(), name) for name in table.names}
    return replace(table, columns={renamed[name]: column for name, column in table.columns.items()})


def concatenate_tables(tables: Sequence[Table]) -> Table:
    """The rows of all tables, with the union of their columns. Errors name the table that a row came from."""
    first = tables[0]
    names = dict.fromkeys(name for table in tables for name in table.names)
    if first.stored.container == "jsonl":
        names = dict.fromkeys(name for name in names if not _is_null_object(name, names, tables))
    types = {
        name: _find_common_type([table.columns[name] for table in tables if name in table.columns]) for name in names
    }
    chunks = {
        name: [chunk for table in tables for chunk in _cast_column(table, name, types[name]).chunks] for name in names
    }
    columns = {name: pa.chunked_array(chunks[name], types[name]) for name in names}

    # Nested objects are flattened in `columns`, so JSON and Parquet keep their own rows where they can.
    is_same_parquet = first.stored.container == "parquet" and all(
        table.stored.rows.schema == first.stored.rows.schema for table in tables
    )
    if first.stored.container == "jsonl" or is_same_parquet:
        stored = first.stored.concatenate([table.stored for table in tables[1:]])
    else:
        stored = first.stored.replace_rows(columns)
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    return replace(first, columns=columns, stored=stored, notes=notes, segments=tables)


def _is_null_object(name: str, names: Iterable[str], tables: Sequence[Table]) -> bool:
    """Whether a JSON key is null in some tables, and in the others an object that was flattened into `names`."""
    if all(name in table.columns for table in tables) or not any(other.startswith(f"{name}.") for other in names):
        return False

    for table in tables:
        if name in table.columns and table.columns[name].null_count < len(table):
            raise table.source.error(
                f"column {name!r} holds objects in some rows and other values elsewhere. Give it one type, or raise "
                "--memory to read the input whole."
            )
    return True


def _cast_column(table: Table, name: str, arrow_type: Any) -> Column:
    """An absent column is all null."""
    column = table.columns.get(name)
    if column is None or (column.null_count == len(column) and column.type != arrow_type):
        return pa.chunked_array([pa.nulls(len(table), arrow_type)])
    if arrow_type == pa.string() and not is_string_column(column):
        return format_mixed_cells(column.to_pylist())
    return column.cast(arrow_type, safe=False)


def _find_common_type(columns: list[Column]) -> Any:
    """The Arrow type that holds the values of all columns; string where there is none, as for numbers and words."""
    filled = [column for column in columns if column.null_count < max(1, len(column))] or columns
    try:
        return pa.unify_schemas(
            [pa.schema({"cells": column.type}) for column in filled], promote_options="permissive"
        ).types[0]
    except pa.ArrowException:
        return pa.string()
