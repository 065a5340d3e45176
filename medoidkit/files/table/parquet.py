"""Reads a Parquet file, or a directory of them as Spark, Dask and pandas write it, through Arrow's datasets."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from medoidkit.files.source import Source
from medoidkit.files.table.columns import Column
from medoidkit.files.table.libraries import pa
from medoidkit.files.table.schema import Schema
from medoidkit.files.table.stored_rows import StoredRows
from medoidkit.files.table.table import Table
from medoidkit.files.table.typed_cells import normalize_strings

ArrowDataset: TypeAlias = Any

_SAMPLE_ROWS = 64  # few, because each may be huge
_BUFFER_BYTES = 1 << 16  # for each column


def is_parquet_directory(source: Source) -> bool:
    """Whether a directory has only Parquet files. Markers and checksums begin with "_" or a dot, and do not count."""
    assert source.path is not None
    relative = (path.relative_to(source.path) for path in source.path.rglob("*") if path.is_file())
    paths = [source.path / path for path in relative if not any(name.startswith(("_", ".")) for name in path.parts)]
    return bool(paths) and all(map(has_parquet_magic, paths))


def has_parquet_magic(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def read_parquet(source: Source, options: Mapping[str, Any]) -> Table:
    from pyarrow import parquet

    with translate_arrow_errors(source):
        if source.is_folder:
            dataset = open_dataset(source)
            source.require_unpackable(sum(unpacked_parquet_size(Path(path)) for path in dataset.files))
            return build_parquet_table(source, dataset.to_table(), options)

        file = parquet.ParquetFile(pa.BufferReader(source.data))
        source.require_unpackable(_get_stated_size(file))
        source.require_unpackable(_estimate_size(file))
        return build_parquet_table(source, file.read(), options, file.metadata.num_rows)


def open_dataset(source: Source) -> ArrowDataset:
    """A dataset with the columns of all files in their widest types, and a column for each Hive partition key."""
    from pyarrow import dataset

    discovered = dataset.dataset(source.path, partitioning="hive")
    schemas = [discovered.schema, *(fragment.physical_schema for fragment in discovered.get_fragments())]
    schemas = [pa.schema(map(_normalize_field, schema), schema.metadata) for schema in schemas]
    return dataset.dataset(source.path, pa.unify_schemas(schemas, promote_options="permissive"), partitioning="hive")


def _normalize_field(field: Any) -> Any:
    return field.with_type(pa.string()) if field.type in (pa.large_string(), pa.string_view()) else field


def build_parquet_table(
    source: Source, rows: Any, options: Mapping[str, Any], file_row_count: int | None = None, row_offset: int = 0
) -> Table:
    """The `Table` of an Arrow table that starts at `row_offset` in a single file of `file_row_count` rows."""
    rows = rows.cast(pa.schema(map(_normalize_field, rows.schema), rows.schema.metadata))
    index = []
    for level in (rows.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(level, str):
            index.append(level)
            continue

        # pandas stores a RangeIndex as metadata alone. It is stale if the file was sliced since.
        labels = range(level["start"], level["stop"], level["step"])
        name = str(level["name"] or "index")
        is_informative = level["name"] is not None or labels != range(len(labels))
        if is_informative and len(labels) == file_row_count and name not in rows.column_names:
            rows = rows.add_column(0, name, [labels.start + labels.step * (row_offset + np.arange(len(rows)))])
            index.append(name)

    known_names = Schema.of(options).known_names
    aliases = {"__index_level_0__": "index"}
    columns: dict[str, Column] = {}
    for name, column in zip(rows.column_names, rows.columns):
        columns |= _flatten_structs(aliases.get(name, name), column, known_names)
    index = [aliases.get(name, name) for name in index]
    return Table(source, columns, list(columns), StoredRows("parquet", rows), options=options, index=index)


def _flatten_structs(name: str, column: Column, unflattened: Collection[str]) -> dict[str, Column]:
    if not pa.types.is_struct(column.type) or name in unflattened:
        return {name: normalize_strings(column)}

    columns: dict[str, Column] = {}
    for field, child in zip(column.type, column.flatten()):
        columns |= _flatten_structs(f"{name}.{field.name}", child, unflattened)
    return columns


@contextlib.contextmanager
def translate_arrow_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise source.error(f"it is no valid Parquet data ({error})") from None


def unpacked_parquet_size(path: Path) -> int:
    """Estimate a file's bytes in memory. A damaged file counts with its stored size, and is refused when read."""
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
            return _estimate_size(file)
    except (pa.ArrowException, OSError):
        return path.stat().st_size


def _get_stated_size(file: Any) -> int:
    return sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))


def _estimate_size(file: Any) -> int:
    """The stated size counts a repeated value once, so the size of the first decoded rows is extrapolated too."""
    batch = next(file.iter_batches(batch_size=_SAMPLE_ROWS), None)
    if batch is None or not len(batch):
        return 0

    batch_bytes = sum(getattr(column, "indices", column).nbytes for column in batch.columns)
    return max(_get_stated_size(file), batch_bytes * file.metadata.num_rows // len(batch))
