"""Reads a pair list, such as the output of Mash, FastANI, skani or BLAST, as a sparse distance matrix."""

import unicodedata
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from medoidkit.files.distances import coverage, pair_columns
from medoidkit.files.distances.columns import Options, find_option_columns, get_option_column
from medoidkit.files.distances.similarity import describe_similarity, infer_similarity_scale
from medoidkit.files.table import Schema, Table
from medoidkit.files.table.columns import encode_column
from medoidkit.files.table.libraries import pd
from medoidkit.items.dataset import Dataset

_DEFAULT_MIN_COVERAGE = 0.5

IdColumns = dict[str, Any]  # the two id columns by name, as `pandas.Categorical`


def read_pairs(table: Table, options: Options) -> Dataset:
    """Read a pair list as a CSR array. An explicit zero is a pair, and an absent entry is unreachable."""
    saved_schema = Schema.of(options)
    fields = pair_columns.find_fields(table)
    *id_names, value_column = pair_columns.find_pair_columns(table, options, fields)
    ids = {name: _encode_ids(table, name) for name in id_names}
    is_self_pair = _get_indices(ids[id_names[0]], ids[id_names[1]].categories) == ids[id_names[1]].codes
    distances, scale = _read_values(table, options, fields, value_column, is_self_pair)

    if saved_schema.columns is None:
        (item_column, candidate_column), is_square = _infer_roles(table, options, ids, distances, is_self_pair)
    else:
        (item_column, candidate_column), is_square = _match_saved_roles(saved_schema, ids)
    item_columns = [item_column, candidate_column] if is_square else [item_column]
    item_ids = list(dict.fromkeys(item_id for name in item_columns for item_id in ids[name].categories))
    candidate_ids = saved_schema.columns or (item_ids if is_square else list(ids[candidate_column].categories))

    # Coverage and bit scores do not apply to a model that was fitted without them on pairs or on a distance matrix.
    is_unfiltered = (
        saved_schema.min_coverage is None if saved_schema.pair else saved_schema.columns and not saved_schema.similarity
    )
    min_coverage = options.get("min_coverage", None if is_unfiltered else _DEFAULT_MIN_COVERAGE)
    is_excluded = coverage.find_low_coverage(table, options, fields, ids, scale, min_coverage or 0)
    order = _rank_rows(table, ids, distances, None if min_coverage is None else fields.get("bitscore"))

    # Of several entries for one cell, the first counts: self pairs, then the direction given, then its reverse.
    candidate_indices = [_get_indices(ids[name], candidate_ids) for name in (candidate_column, item_column)]
    entries = [
        (
            _get_indices(ids[name], item_ids)[order],
            candidates[order],
            np.where(is_excluded.get(name, False), np.inf, distances)[order],
        )
        for name, candidates in zip(item_columns, candidate_indices)
    ]
    if is_square:
        entries.insert(0, (np.arange(len(item_ids)), _get_indices(item_ids, candidate_ids), np.zeros(len(item_ids))))

    note = f"{len(table):,} pairs of {len(item_ids):,} items" + (
        f", named in {item_column} and {candidate_column}"
        if is_square
        else f" in {item_column} and {len(candidate_ids):,} candidates in {candidate_column}"
    )
    weight_column = get_option_column(find_option_columns(table, options), "weight")
    weights = _read_weights(table, weight_column, ids, item_columns, item_ids) if weight_column else None
    schema = replace(
        table.schema,
        columns=candidate_ids,
        pair=[item_column, candidate_column, value_column],
        similarity=scale,
        min_coverage=min_coverage,
        is_square=is_square,
    )
    return Dataset(
        _build_sparse_matrix(entries, (len(item_ids), len(candidate_ids))),
        ids=item_ids,
        weights=weights,
        metric="precomputed",
        notes=[
            f"{note}; distance: {value_column}" + (f"; weight: {weight_column}" if weight_column else ""),
            *table.notes,
        ],
        options={**schema.as_options(), "pair": None, "value": None},
        source=partial(_write_rows, table, candidate_indices[: len(item_columns)]),
        columns=candidate_ids,
    )


def _encode_ids(table: Table, name: str) -> Any:
    """Return column `name` as a `pandas.Categorical` of NFC-normalized ids, in order of first occurrence."""
    raw_codes, texts = encode_column(table.format_cells(name))
    codes, unique_ids = pd.factorize(pd.Index([unicodedata.normalize("NFC", text) for text in texts], dtype=object))
    if "" in unique_ids:
        raise table.error(table.texts(name).index(""), f"the id in column {name!r} is missing. Fill it in.")
    return pd.Categorical.from_codes(codes[raw_codes], unique_ids)


def _get_indices(ids: Any, reference_ids: Any) -> np.ndarray:
    """Return the index of each of `ids` in `reference_ids`, or -1."""
    return pd.Categorical(ids).set_categories(pd.Index(reference_ids, dtype=object)).codes.astype(np.int64)


def _read_values(
    table: Table, options: Options, fields: dict[str, str], name: str, is_self_pair: np.ndarray
) -> tuple[np.ndarray, float | None]:
    """Return column `name` as distances, and its similarity scale."""
    values = table.numbers([name], infinite=True)[:, 0]
    if np.isnan(values).any() and "candidates" not in options:
        row = int(np.isnan(values).argmax())
        raise table.error(row, f"the value in column {name!r} is missing. Fill it in, or remove the row.")

    # A wide file with neither a header nor a known layout is probably a custom BLAST format, so its values are suspect.
    default_field = "score" if not fields and len(table.names) >= len(pair_columns.BLAST_FIELDS) else name
    field = next((field for field in fields if fields[field] == name), default_field)
    scale = infer_similarity_scale(table.source, options, values, values[is_self_pair], field)
    table.notes.extend(describe_similarity(scale))
    if not scale and (values < 0).any():
        raise table.cell_error(name, int((values < 0).argmax()), "is a negative distance. Select another --value")
    return np.maximum(scale - values, 0) if scale else values, scale


def _infer_roles(
    table: Table, options: Options, ids: IdColumns, distances: np.ndarray, is_self_pair: np.ndarray
) -> tuple[list[str], bool]:
    """Return the item column and the candidate column, and whether both refer to one set of items."""
    names = list(ids)
    first_ids, second_ids = (set(column.categories) for column in ids.values())
    # Sites and customers may both be numbered from 1, but then site 1 is not at distance 0 from customer 1.
    has_distant_self_pairs = is_self_pair.any() and np.median(distances[is_self_pair]) > 0.01 * np.nanmedian(distances)
    has_shared_ids = bool(first_ids & second_ids) and not has_distant_self_pairs
    if "candidates" not in options and not has_shared_ids:
        raise table.source.error(
            f"the columns {names[0]!r} and {names[1]!r} refer to different sets of items. If one of them lists the "
            "candidates for medoids, add --candidates columns."
        )

    # In one triangle of all pairs, each column lacks one id.
    is_all_pairs = has_shared_ids and len(first_ids - second_ids) == len(second_ids - first_ids) <= 1
    is_square = "candidates" not in options or is_all_pairs
    if not is_square and "pair" not in options:
        table.notes.append("the column with more ids holds the items (else --pair ITEMS --pair CANDIDATES)")
        names.sort(key=lambda name: -len(ids[name].categories))
    return names, is_square


def _match_saved_roles(schema: Schema, ids: IdColumns) -> tuple[list[str], bool]:
    """As `_infer_roles`, for a saved model: the candidate column has the larger fraction of the model's candidates."""
    fractions = {name: column.categories.isin(schema.columns).mean() for name, column in ids.items()}
    is_square = bool(schema.is_square and (min(fractions.values()) > 0 or max(fractions.values()) == 0))
    return list(ids) if is_square else sorted(ids, key=fractions.__getitem__), is_square


def _rank_rows(table: Table, ids: IdColumns, distances: np.ndarray, score_column: str | None) -> np.ndarray:
    """Return a row order in which the best row of each pair comes first: by bit score, if any, then by distance."""
    first, second = (column.codes.astype(np.int64) for column in ids.values())
    if np.diff(np.sort(first * (second.max() + 1) + second)).all():
        return np.arange(len(table))

    criterion = "highest bit score" if score_column else "smallest distance"
    table.notes.append(f"some pairs occur more than once, and the row with the {criterion} counts")
    return np.lexsort([distances, -table.numbers([score_column])[:, 0]] if score_column else [distances])


def _build_sparse_matrix(entries: list[tuple[np.ndarray, np.ndarray, np.ndarray]], shape: tuple[int, int]) -> Any:
    """Build a CSR array from `(rows, columns, distances)`. A cell's first entry counts; column -1 is dropped."""
    from scipy.sparse import csr_array

    rows, columns, distances = map(np.concatenate, zip(*entries))
    _, selected = np.unique(np.where(columns < 0, -1, rows * shape[1] + columns), return_index=True)
    selected = selected[(columns[selected] >= 0) & np.isfinite(distances[selected])]
    return csr_array((distances[selected], (rows[selected], columns[selected])), shape=shape)


def _read_weights(table: Table, name: str, ids: IdColumns, item_columns: list[str], item_ids: list[str]) -> np.ndarray:
    """Return the item weights in column `name`, which must be constant for each id of one of the `item_columns`."""
    row_weights = table.weights(name)
    errors = []
    for column in item_columns:
        indices = _get_indices(ids[column], item_ids)
        weights = np.full(len(item_ids), np.nan)
        weights[indices[::-1]] = row_weights[::-1]
        if len(conflicts := np.flatnonzero(weights[indices] != row_weights)):
            problem = f"is a second weight for {ids[column][conflicts[0]]!r}. Give each item one weight"
            errors.append(table.cell_error(name, conflicts[0], problem))
        elif np.isnan(weights).any():
            item_id = item_ids[np.isnan(weights).argmax()]
            errors.append(table.source.error(f"{item_id!r} has no weight: it is not in {column!r}. Add its self pair."))
        else:
            return weights
    raise errors[0]


def _write_rows(table: Table, candidate_indices: list[np.ndarray], medoids: np.ndarray, stem: Path) -> None:
    """Write the rows in which one of the arrays of `candidate_indices` has a medoid."""
    table.write_rows(np.flatnonzero(np.isin(candidate_indices, medoids).any(axis=0)), stem)
