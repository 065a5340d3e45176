"""Selects the reader for a file of distances, and rejects such a file where records are expected."""

import re

from medoidkit.files.distances import matrix, pair_columns, pairs, ragged
from medoidkit.files.distances.columns import Options, has_labels, has_zero_diagonal
from medoidkit.files.source import Source
from medoidkit.files.table import Table, container_of, read_table
from medoidkit.items.dataset import Dataset

_SAMPLE_ROW_COUNT = 5000
_RECORDS_HINT = "If it is one, add --metric precomputed; if its rows are records, add --metric gower."


def read_distances(source: Source, options: Options, *, container: str | None = None) -> Dataset:
    """Read a matrix, a triangle or a pair list as precomputed distances.

    Parameters
    ----------
    source : Source
    options : mapping
        The reading options: those of `read_table`, and `id`, `weight`, `ignore`, `pair`, `value`, `candidates`,
        `similarity` and `min_coverage`.
    container : str, optional
        As for `read_table`.

    Returns
    -------
    Dataset
        Its items are a dense array for a matrix, and a CSR array for a pair list. Its `source` is a function of
        the medoids' indices and a path without suffix, which writes them in the format of the input.
    """
    options = {**options, "metric": "precomputed"}
    container = container or container_of(source)
    if container == "csv" and (parsed := ragged.parse_ragged_matrix(source, options)):
        return matrix.convert_ragged_matrix(source, options, *parsed)

    table = read_table(source, options, container=container)
    return (
        pairs.read_pairs(table, options)
        if pair_columns.is_pair_list(table, options)
        else matrix.read_matrix(table, options)
    )


def reject_ragged_matrix(source: Source) -> None:
    """Raise `InputError` if text that is about to be read as records is a PHYLIP matrix or a triangle."""
    if ragged.is_ragged_matrix(source):
        raise source.error("it has the layout of a distance matrix. If it is one, add --metric precomputed.")


def reject_distance_table(table: Table) -> None:
    """Raise `InputError` if a table that is about to be read as records is a distance matrix or a pair list."""
    if has_zero_diagonal(table):
        raise table.source.error(f"it is square with a zero diagonal, like a distance matrix. {_RECORDS_HINT}")
    if len(table.names) >= 3 and _has_constant_self_pairs(table):
        raise table.source.error(f"it has the layout of a list of pairs with their distances. {_RECORDS_HINT}")


def _has_constant_self_pairs(table: Table) -> bool:
    """Whether the first two columns are unique pairs of labels, and the third is 0, 1 or 100 for each self pair."""
    rows = list(zip(*(map(str, table.columns[name][:_SAMPLE_ROW_COUNT].to_pylist()) for name in table.names[:3])))
    self_values = [value for first, second, value in rows if first == second]
    other_values = [value for first, second, value in rows if first != second]
    return (
        len(self_values) > 1
        and len(set(self_values)) == 1
        and re.fullmatch(r"(0|1|100)(\.0*)?", self_values[0]) is not None
        and other_values.count(self_values[0]) < len(other_values) / 2
        and len({row[:2] for row in rows}) == len(rows)
        and has_labels(table, table.names[0])
    )
