"""Detects the kind of file that a table is in, and calls its reader."""

import importlib
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from medoidkit.errors import InputError
from medoidkit.files import signatures
from medoidkit.files.source import Source
from medoidkit.files.table.delimited import parse_delimited
from medoidkit.files.table.delimited_layout import DelimitedLayout, infer_delimited_layout
from medoidkit.files.table.frames import MemorySource, read_frame
from medoidkit.files.table.json_rows import read_json
from medoidkit.files.table.layout import LayoutHints
from medoidkit.files.table.parquet import is_parquet_directory, read_parquet
from medoidkit.files.table.schema import Schema, listed
from medoidkit.files.table.table import Table
from medoidkit.files.table.totals import drop_last_row, find_total_columns, has_totals, sum_columns
from medoidkit.files.table.workbooks import read_workbook

_JSON_START = re.compile(r'\{\s*"(?:[^"\\\n]|\\.)*"\s*:|\[\s*(\{\s*"|\[\s*[-\d"\[]|"(?:[^"\\\n]|\\.)*"\s*,)')
_COLUMN_OPTIONS = "id", "weight", "ignore", "column", "time", "value", "pair"
_CONTAINER_BY_SUFFIX = {
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".ods"], "excel"),
}


def read_table(source: Source, options: Mapping[str, Any] | None = None, *, container: str | None = None) -> Table:
    """Read the table in a file: delimited text, Excel, Parquet or JSON.

    Parameters
    ----------
    source : Source
    options : mapping, optional
        The user's reading options. Those used are `header`, `delimiter`, `sheet`, `missing`, `decimal`, `dates` and
        `durations`, and the `layout` of a file read before.
    container : {"csv", "excel", "parquet", "jsonl"}, optional
        By default it is detected from the content.

    Returns
    -------
    Table

    Raises
    ------
    InputError
        If the file holds no table, or no rows.

    Examples
    --------
    >>> table = read_table(Source("visits.csv"))  # doctest: +SKIP
    >>> table.numbers([table.find("Age")])  # doctest: +SKIP
    """
    options = options or {}
    container = container or container_of(source)
    if isinstance(source, MemorySource) and source.frame is not None:
        table = read_frame(source, options)
    elif container == "excel":
        table = read_workbook(source, options, _build_hints(source, options))
    elif container == "parquet":
        table = read_parquet(source, options)
    elif container == "jsonl":
        table = read_json(source, options)
    elif container == "csv":
        with ThreadPoolExecutor(1) as pool:
            pool.submit(importlib.import_module, "pandas")  # needed next, and as slow as parsing a million rows
            table = parse_delimited(source, infer_text_layout(source, options), options)
    else:
        raise source.error(f"it is {source.known_format.name if source.known_format else 'a directory'}, and no table.")

    if not len(table):
        raise create_empty_table_error(table)
    is_summed = not source.is_output and has_totals(sum_columns(table, find_total_columns(table)), len(table))
    return drop_last_row(table) if is_summed else table


def create_empty_table_error(table: Table) -> InputError:
    may_be_data = bool(table.header) and table.stored.container in ("csv", "excel")
    return table.source.error("it holds no rows." + " If its only row is no header, use --no-header." * may_be_data)


def container_of(source: Source) -> str | None:
    """The kind of file that a table would be in: "excel", "parquet", "jsonl", or "csv" for any other text.

    None for a source that is known to be something else. The suffix only decides which reader reports a damaged file.
    """
    if source.is_folder:
        return "parquet" if is_parquet_directory(source) else None
    if source.known_format:
        return {signatures.WORKBOOK: "excel", signatures.PARQUET: "parquet"}.get(source.known_format)
    return "jsonl" if _JSON_START.match(source.head) else _CONTAINER_BY_SUFFIX.get(source.suffix, "csv")


def infer_text_layout(source: Source, options: Mapping[str, Any]) -> DelimitedLayout:
    """The layout of delimited text. A file of medoids may have too few rows to show its delimiter."""
    saved_delimiter = Schema.of(options).delimiter if source.is_output and source.stem == "medoids" else None
    return infer_delimited_layout(source, options.get("delimiter") or saved_delimiter, _build_hints(source, options))


def _build_hints(source: Source, options: Mapping[str, Any]) -> LayoutHints:
    saved = Schema.of(options)
    names = [name for option in _COLUMN_OPTIONS for name in listed(options.get(option))]
    return LayoutHints(
        header=options.get("header", saved.header),
        names=frozenset(str(name).casefold() for name in (*names, *options.get("types", ()), *saved.known_names))
        - {""},
        has_several_columns=options.get("metric") == "precomputed",
        is_bare=source.is_output,
    )
