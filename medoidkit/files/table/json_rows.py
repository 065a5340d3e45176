"""Reads the records in JSON: one a line, in an array, in an array inside an object, or as pandas writes a frame."""

import functools
import json
import re
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

from medoidkit.files.source import Source
from medoidkit.files.table import cells
from medoidkit.files.table.columns import Column, format_cell
from medoidkit.files.table.raw_table import make_column_names
from medoidkit.files.table.rows import HEAD_ROWS
from medoidkit.files.table.schema import Schema
from medoidkit.files.table.stored_rows import StoredRows
from medoidkit.files.table.table import Table
from medoidkit.files.table.typed_cells import build_column

Record: TypeAlias = dict[str, Any]

_NON_BLANK = re.compile(r"\S")
_SCALAR_COLUMN = "value"  # holds the records that are not objects, such as strings or lists of numbers


def read_json(source: Source, options: Mapping[str, Any]) -> Table:
    documents, lines = parse_documents(source)
    if len(documents) == 1 and source.is_whole and not source.is_output:
        documents, lines = _extract_records(source, documents[0]), []

    records = [document if isinstance(document, dict) else {_SCALAR_COLUMN: document} for document in documents]
    columns = _build_columns(records, "", Schema.of(options).known_names)
    stored = StoredRows("jsonl", records)
    return Table(source, columns, list(columns), stored, functools.partial(iter, lines), options=options)


def parse_documents(source: Source) -> tuple[list[Any], list[int]]:
    """The consecutive JSON values in the text, and the line on which each begins."""
    text = source.text
    decoder = json.JSONDecoder()
    documents = []
    lines = []
    start = end = 0
    line = 1
    while match := _NON_BLANK.search(text, end):
        line += text.count("\n", start, match.start())
        start = match.start()
        try:
            document, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            problem = f"this is no valid JSON ({getattr(error, 'msg', error)})."
            raise source.error(problem, getattr(error, "lineno", line)) from None
        documents.append(document)
        lines.append(line)
    return documents, lines


def _extract_records(source: Source, document: Any) -> list[Any]:
    """The records in a file of one JSON value."""
    if isinstance(document, list):
        return _convert_arrays(document)
    if not isinstance(document, dict) or not document or source.suffix in (".jsonl", ".ndjson"):
        return [document]

    is_split = isinstance(document.get("columns"), list) and isinstance(document.get("data"), list)
    if is_split and all(isinstance(row, list) for row in document["data"]):
        records = [dict(zip(map(str, document["columns"]), row)) for row in document["data"]]
        index = document.get("index")
        has_index = isinstance(index, list) and len(index) == len(records)
        return [{"index": key, **record} for key, record in zip(document["index"], records)] if has_index else records

    arrays = _find_record_arrays(document)
    if len(arrays) > 1:
        raise source.error(f"it holds several arrays of records: {', '.join(arrays)}. Save one of them alone.")
    if arrays:
        return next(iter(arrays.values()))

    values = list(document.values())
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row)) for row in zip(*values)]
    if all(isinstance(value, dict) for value in values):
        return _convert_objects(document)
    if sum(isinstance(value, list) for value in values) == 1 and source.suffix == ".json":
        raise source.error("it is one object with a list in it. Save the list alone, or one record as .jsonl.")
    return [document]


def _convert_arrays(rows: list[Any]) -> list[Any]:
    """Arrays of one length that mix text with values are the rows of a table, possibly below a header."""
    if not all(isinstance(row, list) for row in rows) or len(set(map(len, rows))) != 1:
        return rows

    sample = [format_cell(cell) for row in rows[:HEAD_ROWS] for cell in row if isinstance(cell, str | int | float)]
    if len(set(map(cells.is_value, sample))) < 2:
        return rows

    has_header = all(isinstance(cell, str) and not cells.is_value(cell) for cell in rows[0])
    names = make_column_names(rows[0] if has_header else None, len(rows[0]))
    return [dict(zip(names, row)) for row in (rows[1:] if has_header else rows)]


def _find_record_arrays(document: Record) -> dict[str, list[Any]]:
    """The arrays of objects at any depth of an object, by their path, outside the "schema" that pandas adds."""
    arrays = {}
    for key, value in document.items():
        if isinstance(value, list) and value and all(isinstance(record, dict) for record in value):
            arrays[key] = value
        elif isinstance(value, dict) and key != "schema":
            arrays |= {f"{key}.{path}": array for path, array in _find_record_arrays(value).items()}
    return arrays


def _convert_objects(document: dict[str, Record]) -> list[Record]:
    """An object of objects holds records by id, or columns by name. Row keys are integers; a column has one type."""
    inner_keys = list(dict.fromkeys(key for value in document.values() for key in value))
    are_outer_rows = all(map(str.isdecimal, document)) or len(document) > len(inner_keys)
    mixes_types = any(
        len({isinstance(cell, str) for cell in value.values() if cell is not None}) > 1 for value in document.values()
    )
    if mixes_types or (are_outer_rows and not all(map(str.isdecimal, inner_keys))):
        return [{"index": key, **value} for key, value in document.items()]
    return [{"index": key, **{name: value.get(key) for name, value in document.items()}} for key in inner_keys]


def _build_columns(records: list[Record], prefix: str, unflattened: Collection[str]) -> dict[str, Column]:
    """A nested object becomes a column for each of its fields, unless its name is in `unflattened`."""
    columns: dict[str, Column] = {}
    for key in dict.fromkeys(key for record in records for key in record):
        name = (prefix + key).encode(errors="replace").decode()
        values = [record.get(key) for record in records]
        if set(map(type, values)) - {type(None)} == {dict} and name not in unflattened:
            columns |= _build_columns([value or {} for value in values], f"{name}.", unflattened)
        else:
            columns[name] = build_column(values)
    return columns
