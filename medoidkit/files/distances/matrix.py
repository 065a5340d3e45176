"""Builds a dense distance matrix. Its rows are the items, and its columns are the candidates."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from medoidkit.files import writing
from medoidkit.files.distances.columns import Options, find_option_columns, get_option_column, has_labels
from medoidkit.files.distances.similarity import describe_similarity, infer_similarity_scale, is_in_ani_range
from medoidkit.files.source import Source
from medoidkit.files.table import Schema, Table
from medoidkit.files.table.identifiers import ID_NAME
from medoidkit.items.dataset import Dataset


def read_matrix(table: Table, options: Options) -> Dataset:
    """Read a square matrix, a rectangular one with `candidates="columns"`, or new rows for a saved model."""
    saved_ids = Schema.of(options).columns
    is_rectangular = "candidates" in options
    is_square = saved_ids is None and not is_rectangular
    expected_count = len(table) if is_square else len(saved_ids or ())
    option_columns = _find_metadata_columns(table, options, expected_count)
    names = [name for name in table.names if name not in option_columns]
    id_column = get_option_column(option_columns, "id") or _infer_id_column(table, names, expected_count)
    names = [name for name in names if name != id_column]
    if not names or (expected_count and len(names) != expected_count):
        raise table.source.error(
            f"the matrix needs {expected_count or 'some'} columns of distances, one for each candidate, but has "
            f"{len(names)}. Exclude other columns with --ignore, or correct the header with --header or --no-header. "
            "If the rows are not the candidates, add --candidates columns; for a list of pairs, --pair COL --pair COL."
        )

    row_ids = table.texts(id_column) if id_column is not None and any(table.texts(id_column)) else None
    if table.header:
        names = _order_columns(table.source, names, saved_ids or row_ids, is_required=bool(expected_count))
    column_ids = saved_ids or (row_ids if is_square else None) or (names if table.header else _generate_ids(len(names)))
    matrix, scale, notes = _convert_values(table.source, options, table.numbers(names, infinite=True), is_square)
    if is_square and np.isnan(matrix).any():
        row, column = np.argwhere(np.isnan(matrix))[0]
        raise table.error(row, f"the distance in column {names[column]!r} is missing. Write inf for 'unreachable'.")

    weight_column = get_option_column(option_columns, "weight")
    return Dataset(
        matrix,
        ids=row_ids or (column_ids if is_square else _generate_ids(len(table))),
        weights=table.weights(weight_column) if weight_column else None,
        metric="precomputed",
        notes=[notes[0] + (f"; weight: {weight_column}" if weight_column else ""), *table.notes, *notes[1:]],
        options=replace(table.schema, columns=column_ids, similarity=scale, is_square=not is_rectangular).as_options(),
        source=partial(_write_columns, table, names) if is_rectangular else table.write_rows,
        columns=column_ids,
    )


def convert_ragged_matrix(source: Source, options: Options, ids: list[str], values: np.ndarray) -> Dataset:
    """Return the dataset for the result of `parse_ragged_matrix`."""
    schema = Schema.of(options)
    ids = ids or _generate_ids(len(values))
    column_ids = schema.columns or ids
    if schema.columns is None and (unused := options.keys() & {"weight", "ignore", "pair", "value"}):
        raise source.error(f"it is a triangle or a PHYLIP matrix, which has no column for --{min(unused)}.")
    if len(column_ids) != len(ids):
        raise source.error(f"the model needs distances to {len(column_ids)} candidates, not {len(ids)}.")

    matrix, scale, notes = _convert_values(source, options, values, is_square=True)
    if np.isnan(matrix).any():
        row, column = np.argwhere(np.isnan(matrix))[0]
        raise source.error(
            f"the distance from {ids[row]!r} to {ids[column]!r} is missing. Write inf for 'unreachable'."
        )

    writer = partial(_write_rows, matrix, ids, scale)
    if column_ids != ids:
        matrix = matrix[:, list(map(ids.index, _order_columns(source, ids, column_ids, is_required=True)))]
    schema = replace(schema, columns=column_ids, similarity=scale, header=True, delimiter="\t")
    return Dataset(matrix, ids, None, "precomputed", notes, schema.as_options(), writer, column_ids)


def _generate_ids(item_count: int) -> list[str]:
    """Return the ids of items that have no names."""
    return list(map(str, range(item_count)))


def _order_columns(source: Source, names: list[str], ids: list[str] | None, *, is_required: bool) -> list[str]:
    """Return the column `names` in the order of `ids` if both are the same set, and otherwise unchanged."""
    if not ids or len(set(ids)) != len(names):
        return names

    # R rewrites the names in a header, so they may differ from `ids`. A name in both must then have the same index.
    absent_ids = set(ids) - set(names)
    is_reordered = any(name != item_id and item_id not in absent_ids for name, item_id in zip(names, ids))
    if absent_ids and is_reordered and is_required and not all(map(str.isdecimal, ids)):
        raise source.error(f"it has no column for {min(absent_ids)!r}, and the others are in another order. Add it.")
    return names if absent_ids else ids


def _convert_values(
    source: Source, options: Options, values: np.ndarray, is_square: bool
) -> tuple[np.ndarray, float | None, list[str]]:
    """Return `values` as distances, their similarity scale, and notes."""
    if "min_coverage" in options and "layout" not in options:
        raise source.error("it is a matrix, which has no alignment coverage. Remove --min-coverage.")

    notes = [f"a distance matrix of {values.shape[0]:,} rows and {values.shape[1]:,} columns"]
    if is_square and (triangle := _find_empty_triangle(values)) is not None:
        notes.append("one triangle is empty, so it mirrors the other")
        values = np.where(triangle, values.T, values)

    scale = infer_similarity_scale(source, options, values, values.diagonal() if is_square else np.empty(0))
    if scale:
        # FastANI writes NA, and skani 0, for a pair that it could not align.
        is_unreachable = np.isnan(values) | ((values == 0) & is_in_ani_range(values))
        values = np.where(is_unreachable, np.inf, np.maximum(scale - values, 0))
    if is_square:
        np.fill_diagonal(values, 0 if scale else np.nan_to_num(values.diagonal(), posinf=np.inf))
    if "candidates" in options:
        values[np.isnan(values)] = np.inf
    return values, scale, notes + describe_similarity(scale)


def _find_empty_triangle(values: np.ndarray) -> np.ndarray | None:
    """Return the mask of a triangle that is missing, or that is all zeros while the other is not."""
    lower = np.tri(len(values), k=-1, dtype=bool)
    for triangle in lower.T, lower:
        is_zero = not np.nan_to_num(values[triangle]).any() and np.nan_to_num(values.T[triangle]).any()
        if is_zero or (triangle.any() and np.isnan(values[triangle]).all()):
            return triangle
    return None


def _find_metadata_columns(table: Table, options: Options, expected_count: int) -> dict[str, str]:
    """Return the result of `find_option_columns`, which must leave `expected_count` columns of distances."""
    option_columns = find_option_columns(table, options)
    extra_count = len(table.names) - expected_count
    if saved_ids := Schema.of(options).columns:  # in a new file, a saved option may refer to a column of distances
        names = [name for name in reversed(option_columns) if not (table.header and name in saved_ids)]
        return {name: option_columns[name] for name in names[: max(extra_count, 0)]}

    for index, (name, option) in enumerate(option_columns.items()):
        is_item_id = table.header and name != table.names[0] and name in table.texts(table.names[0])
        if expected_count and (0 <= extra_count <= index or is_item_id):
            raise table.source.error(f"column {name!r} holds distances, so --{option} cannot name it.")
    return option_columns


def _infer_id_column(table: Table, names: list[str], expected_count: int) -> str | None:
    """Return the stored index, a surplus last column of labels, or a first that is surplus or looks like ids."""
    is_extra = expected_count > 0 and len(names) == expected_count + 1
    first = [name for name in names[:1] if is_extra or ID_NAME.search(name) or has_labels(table, name)]
    last = [name for name in names[-1:] if is_extra and has_labels(table, name) and not has_labels(table, names[0])]
    return next((name for name in [*table.index, *last, *first] if name in names), None)


def _write_columns(table: Table, candidates: list[str], medoids: np.ndarray, stem: Path) -> None:
    """Write the medoids of a rectangular matrix: the columns that are not distances, and the medoids' columns."""
    names = [name for name in table.names if name not in candidates] + [candidates[medoid] for medoid in medoids]
    table.only(names).write_rows(np.arange(len(table)), stem)


def _write_rows(matrix: np.ndarray, ids: list[str], scale: float | None, medoids: np.ndarray, stem: Path) -> None:
    """Write the medoids' rows of the full `matrix` as TSV, in the units of the input."""
    rows = matrix[medoids]
    values = np.where(np.isinf(rows), np.nan, (scale - rows).round(12)) if scale else rows
    with writing.atomically(stem.with_suffix(".tsv")) as file:
        writing.write_csv(file, ["", *ids], [[ids[medoid] for medoid in medoids], *values.T], "\t")
