"""The formats of tables: delimited text, Excel, Parquet, JSON and data frames. The table reader does the work."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from medoidkit.files.distances import is_ragged_matrix, read_distances, reject_distance_table, reject_ragged_matrix
from medoidkit.files.table import Table, container_of, read_table
from medoidkit.files.table.dialect import detect_delimiter, is_table_text
from medoidkit.files.table.frames import MemorySource
from medoidkit.files.table.partitions import join_rows, partition_tables, select_rows
from medoidkit.files.table.records import read_records
from medoidkit.files.table.stacking import stack_files
from medoidkit.plugin import Dataset, Files, Format, Part, Parts, Source, Spread, distinct_ids, short_names
from medoidkit.plugin.table_options import TABLE_OPTIONS

_NUMERIC_METRICS = "gower", "euclidean", "sqeuclidean", "manhattan", "cityblock", "chebyshev", "minkowski", "canberra"
_DISAMBIGUATING_OPTIONS = {"metric", "layout", "column"}  # with one of these, records are not taken for distances


class _TableFormat(Format):
    rank = 60
    options = TABLE_OPTIONS
    container: ClassVar[str | None]
    default_options: ClassVar[Mapping[str, Any]] = {}
    unused_options: ClassVar[tuple[str, ...]] = "header", "delimiter", "sheet"

    def claims(self, source: Source, options: Mapping[str, Any]) -> bool:
        return container_of(source) == self.container

    def read(self, source: Source, **options: Any) -> Dataset:
        options = {**self.default_options, **options}
        if options.get("metric") != "precomputed":
            return read_records(self._read_record_table(source, options))

        unused = [name for name in self.unused_options if name in options]
        if unused and "layout" not in options:
            raise source.error(f"it is read as {self.name}, which has no option {unused[0]!r}. Drop that.")
        return read_distances(source, options, container=self.container)

    def read_several(self, sources: Sequence[Source], **options: Any) -> Dataset:
        tables = [self._read_record_table(source, {**self.default_options, **options}) for source in sources]
        dataset = read_records(stack_files(tables))
        files = Files.of(short_names(sources), list(map(len, tables)))
        return replace(dataset, ids=distinct_ids(dataset.ids, files), files=files)

    def parts(self, sources: Sequence[Source], size: int, spread: Spread, **options: Any) -> Parts | None:
        options = {**self.default_options, **options}
        for source in sources:
            self._validate_source(source if source.is_folder else source.start(), options)

        validate = functools.partial(_validate_table, options=options)
        partitions = partition_tables(sources, self.container or "", size, spread, options, validate)
        if partitions is None:
            return None
        parts = [Part(file, read) for file, read in partitions.readers]
        return Parts(parts, [source.name for source in sources], partitions.short_names, partitions.notes)

    def select(self, dataset: Dataset, positions: np.ndarray) -> Dataset:
        return select_rows(dataset, positions)

    def join(self, datasets: Sequence[Dataset]) -> Dataset:
        return join_rows(datasets)

    def write(self, dataset: Dataset, positions: np.ndarray, weights: np.ndarray, stem: Path) -> None:
        write_rows = dataset.source if dataset.metric == "precomputed" else dataset.source.write_rows
        write_rows(positions, stem)

    def _read_record_table(self, source: Source, options: Mapping[str, Any]) -> Table:
        self._validate_source(source, options)
        table = read_table(source, options, container=self.container)
        _validate_table(table, options)
        return table

    def _validate_source(self, source: Source, options: Mapping[str, Any]) -> None:
        """Refuse options that records do not have, and text that is laid out as a ragged matrix."""
        for name in "pair", "value", "similarity", "min_coverage":
            if name in options and "layout" not in options:
                hint = "--time for series, or --metric precomputed" if name == "value" else "--metric precomputed"
                raise source.error(
                    f"its rows are read as records, which have no option {name!r}. Drop that, or add {hint}."
                )

        if self.container == "csv" and not options.keys() & _DISAMBIGUATING_OPTIONS:
            reject_ragged_matrix(source)


def _validate_table(table: Table, options: Mapping[str, Any]) -> None:
    if not options.keys() & _DISAMBIGUATING_OPTIONS:
        reject_distance_table(table)


class Csv(_TableFormat):
    name = "csv"
    container = "csv"
    rank = 50
    unused_options = ("sheet",)

    def claims(self, source: Source, options: Mapping[str, Any]) -> bool:
        if not super().claims(source, options):
            return False

        has_table_suffix = source.suffix in (".csv", ".tsv", ".tab", ".psv")
        has_table_options = bool(options.keys() - {"metric", "layout"}) or options.get("metric") == "precomputed"
        if has_table_suffix or has_table_options:
            return True
        if options.get("metric") not in (None, *_NUMERIC_METRICS) and detect_delimiter(source) is None:
            return False  # digits that are to be compared as strings
        return is_ragged_matrix(source) or is_table_text(source)


class Tsv(Csv):
    name = "tsv"
    default_options: ClassVar[Mapping[str, Any]] = {"delimiter": "\t"}

    def claims(self, source: Source, options: Mapping[str, Any]) -> bool:
        return False


class Excel(_TableFormat):
    name = "excel"
    container = "excel"
    unused_options = ("delimiter",)


class Parquet(_TableFormat):
    name = "parquet"
    container = "parquet"
    reads_folders = True


class JsonLines(_TableFormat):
    name = "jsonl"
    container = "jsonl"


class Frame(_TableFormat):
    """A data frame that is passed to `read`. A model that was fitted to one reads a file by its content."""

    name = "frame"
    container = None
    rank = 75

    def claims(self, source: Source, options: Mapping[str, Any]) -> bool:
        return isinstance(source, MemorySource)
