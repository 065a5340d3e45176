"""Reads a table that exceeds memory as partitions, which are converted by the schema of a sample.

One pass counts the rows of each partition and returns its first ones. They are read together like a small file, and
each partition is then read like a later file of a saved model. A cell that contradicts the sample is an error.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from medoidkit.files.pieces import Spread
from medoidkit.files.source import Source, short_names
from medoidkit.files.table import cells, totals
from medoidkit.files.table.columns import Column, find_leading_zeros, is_string_column
from medoidkit.files.table.containers import create_empty_table_error
from medoidkit.files.table.libraries import pa, pc
from medoidkit.files.table.partition_loaders import Loader, split_delimited, split_json, split_parquet
from medoidkit.files.table.records import TableCells, convert_records, find_embedded_documents, read_records
from medoidkit.files.table.roles import Roles, assign_roles
from medoidkit.files.table.stacking import concatenate_tables, match_column_names, stack_files
from medoidkit.files.table.table import Table
from medoidkit.items.dataset import Dataset
from medoidkit.items.joining import chained, selected
from medoidkit.items.naming import IdSurvey, Renaming, any_repeats, renamings

_SPLITTERS = {"csv": split_delimited, "jsonl": split_json, "parquet": split_parquet}
_SAMPLE_BYTES = 16_000_000
_MIN_SAMPLE_ROWS = 20  # of a partition, and of the values of each of its columns


class TablePartitions(NamedTuple):
    """`readers` pairs the index of a file with a function that reads one of its partitions."""

    readers: list[tuple[int, Callable[[], Dataset]]]
    short_names: list[str]
    notes: list[str]


class _Scan(NamedTuple):
    sample: Table
    row_count: int
    total_columns: list[str]


def partition_tables(
    sources: Sequence[Source],
    container: str,
    size: int,
    spread: Spread,
    options: Mapping[str, Any],
    validate: Callable[[Table], None],
) -> TablePartitions | None:
    """Partitions of about `size` bytes, or None if the files must be read whole. `validate` may refuse the sample."""
    loaders = _SPLITTERS[container](sources, size, spread, options) if container in _SPLITTERS else None
    if loaders is None or len({loader.file for loader in loaders}) < len(sources):  # an empty file is an error there
        return None

    scan = functools.partial(_scan_partition, _SAMPLE_BYTES / (size * len(loaders)))
    jobs = [(sources[loader.file].reopen(), loader) for loader in loaders]
    scans = spread(scan, jobs)
    files = [
        [index for index, _ in group] for _, group in itertools.groupby(enumerate(loaders), lambda job: job[1].file)
    ]

    samples = []
    row_offsets = []
    for source, indices in zip(sources, files):
        last = indices[-1]
        if _ends_in_totals([loaders[index] for index in indices], [scans[index] for index in indices], spread):
            loaders[last] = loaders[last]._replace(load=functools.partial(_load_without_totals, loaders[last]))
            (scans[last],) = spread(scan, [(source.reopen(), loaders[last])])

        *offsets, row_count = itertools.accumulate((scans[index].row_count for index in indices), initial=0)
        tables = [replace(scans[index].sample, row_offset=offset) for index, offset in zip(indices, offsets)]
        samples.append(replace(concatenate_tables(tables), sampled_row_count=row_count))
        row_offsets += offsets
        if not row_count:
            raise create_empty_table_error(samples[-1])
        if len(sources) == 1 and len(samples[0].names) - row_count in (0, 1):
            return None  # a square table may be a distance matrix, which is recognized whole
        validate(samples[-1])

    sample = samples[0] if len(samples) == 1 else stack_files(samples)
    sample.sampled_row_count = sum(scan.row_count for scan in scans)
    roles = assign_roles(sample)
    names = short_names(sources) if len(sources) > 1 else []
    id_renamings = _plan_ids(loaders, roles, "id" in options, names, spread)

    dataset = read_records(sample, roles)
    reader = _PartitionReader.from_sample(sample, roles, dataset)
    readers: list[tuple[int, Callable[[], Dataset]]] = [
        (loader.file, functools.partial(reader.read, loader, row_offset, renaming))
        for loader, scan, row_offset, renaming in zip(loaders, scans, row_offsets, id_renamings)
        if scan.row_count
    ]
    return TablePartitions(readers, names, [dataset.notes[0].partition(" ")[2], *dataset.notes[1:]])


def _scan_partition(fraction: float, job: tuple[Source, Loader]) -> _Scan:
    """Sample the first `fraction` of the rows, and the first values of any column that has none there."""
    source, loader = job
    table = loader.load()
    head = np.arange(min(len(table), max(_MIN_SAMPLE_ROWS, math.ceil(fraction * len(table)))))
    sparse = [column for column in table.columns.values() if not len(_find_values(column[: len(head)]))]
    rows = functools.reduce(np.union1d, (_find_values(column)[:_MIN_SAMPLE_ROWS] for column in sparse), head)

    lines = np.fromiter(itertools.islice(table.iterate_lines(), int(rows.max(initial=-1)) + 1), int)
    true_lines = (table.source.lines_before + lines[rows]).tolist() if len(lines) else []
    sample = replace(table.take(rows), source=source, iterate_lines=functools.partial(iter, true_lines))
    return _Scan(sample, len(table), [] if source.is_output else totals.find_total_columns(table))


def _find_values(column: Column) -> np.ndarray:
    """The rows that are neither null nor a missing marker."""
    is_missing = column.is_null()
    if is_string_column(column):
        is_missing = pc.or_(is_missing, pc.is_in(pc.utf8_lower(column), pa.array(list(cells.MISSING_MARKERS))))
    return np.flatnonzero(~is_missing.to_numpy())


def _ends_in_totals(loaders: list[Loader], scans: list[_Scan], spread: Spread) -> bool:
    if not scans[-1].total_columns:
        return False

    sums = spread(functools.partial(_sum_partition, scans[-1].total_columns), loaders)
    names = [name for name, count in Counter(name for part in sums for name in part).items() if count == len(sums)]
    file_sums = {name: np.array([sum(part[name][0] for part in sums), sums[-1][name][1]]) for name in names}
    return totals.has_totals(file_sums, sum(scan.row_count for scan in scans))


def _sum_partition(names: list[str], loader: Loader) -> dict[str, np.ndarray]:
    return totals.sum_columns(loader.load(), names)


def _load_without_totals(loader: Loader) -> Table:
    return totals.drop_last_row(loader.load())


def _plan_ids(loaders: list[Loader], roles: Roles, is_named: bool, names: list[str], spread: Spread) -> list[Renaming]:
    """The renaming that keeps each partition's ids unique. An inferred id that repeats in a file loses its role."""
    files = [loader.file for loader in loaders]
    if roles.id is not None and (names or not is_named):
        surveys = spread(functools.partial(_hash_ids, roles.id), loaders)
        by_file = itertools.groupby(zip(files, surveys), lambda pair: pair[0])
        if not is_named and any(any_repeats([survey.hashes for _, survey in group]) for _, group in by_file):
            roles.id = None
        elif names:
            return renamings(surveys, files, names)
    return [Renaming(f"{names[file]}:" if names else "") for file in files]


def _hash_ids(name: str, loader: Loader) -> IdSurvey:
    table = match_column_names(loader.load(), [name])
    return IdSurvey.of(table.texts(name) if name in table.columns else [""] * len(table))


@dataclass(frozen=True)
class _PartitionReader:
    """`template` has the sample's columns and conventions, and no rows. `prototype` is its dataset, with one row."""

    template: Table
    unused: list[str]  # the columns that are not compared, but profiled
    roles: Roles
    inferred: list[str]  # the features whose type the user did not give
    documents: str | None
    prototype: Dataset

    @classmethod
    def from_sample(cls, sample: Table, roles: Roles, dataset: Dataset) -> "_PartitionReader":
        layout = {**dataset.options["layout"], "is_sampled": True}
        floats = (column for _, column in dataset.items.select_dtypes(float).items()) if roles.features else ()
        has_fractions = any((column % 1).any() for column in floats)
        conventions = {"decimal": layout["decimal"] or ("." if has_fractions else None), "dates": layout["dates"]}
        options = {**sample.options, **{name: value for name, value in conventions.items() if value}, "layout": layout}

        assert dataset.cells is not None
        template = replace(sample.take(np.arange(0)), options=options, notes=[])
        prototype = selected(replace(dataset, cells=None, options={**dataset.options, "layout": layout}), np.arange(1))
        inferred = [name for name, column_type in roles.features.items() if column_type is None]
        pinned = replace(roles, features=layout["types"])
        return cls(
            template, list(dataset.cells.set_aside), pinned, inferred, find_embedded_documents(sample, roles), prototype
        )

    def read(self, loader: Loader, row_offset: int, renaming: Renaming) -> Dataset:
        partition = match_column_names(replace(loader.load(), row_offset=row_offset), self.template.names)
        table = replace(concatenate_tables([self.template, partition]), source=partition.source)
        items, ids, weights = convert_records(table, self.roles)
        self._refuse_contradictions(table, items)
        if self.roles.features:
            items.attrs = self.prototype.items.attrs

        rows = replace(table.detach(), source=self.template.source)
        texts = table.texts(self.documents) if self.documents else None
        table_cells = TableCells(rows, list(self.roles.features), self.unused)
        return Dataset(
            items, renaming(ids), weights, options=self.prototype.options, source=rows, texts=texts, cells=table_cells
        )

    def _refuse_contradictions(self, table: Table, items: Any) -> None:
        """Refuse the cells that convert without an error, but would have changed the schema."""
        if self.roles.item_type == "vectors" and items.shape[1] != self.prototype.items.shape[1]:
            raise table.error(
                0, f"column {self.roles.column!r} has lists of several lengths. For series, raise --memory."
            )

        for name in self.inferred:
            column, column_type = table.columns[name], self.roles.features[name]
            row = find_leading_zeros(column) if column_type == "numeric" and is_string_column(column) else None
            if column_type == "boolean" and table.type_of(name) != "boolean":
                row = next(row for row in _find_values(column) if str(column[row].as_py()).lower() not in cells.TRUTHS)
            if row is not None:
                problem = f"does not fit the type {column_type} of the sampled rows. Pass --type {name}=categorical"
                raise table.cell_error(name, row, problem)


def select_rows(dataset: Dataset, positions: np.ndarray) -> Dataset:
    """`Format.select` for a partition of a table."""
    selection = selected(replace(dataset, cells=None), positions)
    return _attach_rows(selection, dataset.source.take(np.asarray(positions, np.intp)), dataset)


def join_rows(datasets: Sequence[Dataset]) -> Dataset:
    """`Format.join` for selections from the partitions of a table."""
    joined = chained([replace(dataset, cells=None) for dataset in datasets])
    return _attach_rows(joined, concatenate_tables([dataset.source for dataset in datasets]).detach(), datasets[0])


def _attach_rows(dataset: Dataset, rows: Table, partition: Dataset) -> Dataset:
    assert isinstance(partition.cells, TableCells)
    return replace(dataset, source=rows, cells=replace(partition.cells, table=rows))
