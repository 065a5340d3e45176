"""Computes, for each row of a pair list, the fraction of each sequence that is aligned."""

import re
from typing import Any

import numpy as np

from medoidkit.files.distances.columns import Options
from medoidkit.files.table import Table

_COVERAGE_FIELD = re.compile(r"align(ed|ment)?[\W_](fraction|coverage)|^af($|_)|^[qst]cov|(^|[\W_])cov(erage)?$")
_QUERY_FIELD = re.compile(r"query|^q", re.I)
_PERCENT_FIELDS = "align_fraction_ref", "align_fraction_query", "qcovs", "qcovhsp", "scovhsp"
_COORDINATE_FIELDS = "qstart", "qend", "sstart", "send"


def find_low_coverage(
    table: Table, options: Options, fields: dict[str, str], ids: dict[str, Any], scale: float | None, minimum: float
) -> dict[str, np.ndarray]:
    """Map each id column to the mask of the rows in which the coverage of its sequence is below `minimum`."""
    coverage = _compute_coverage(table, fields, ids, scale)
    if not 0 <= minimum <= 1:
        raise table.source.error(f"--min-coverage must be a fraction from 0 to 1, not {minimum!r}.")
    if not coverage and options.get("min_coverage") and "layout" not in options:
        raise table.source.error("it has no column of alignment coverage or coordinates. Remove --min-coverage.")

    masks = {name: fractions < minimum for name, fractions in coverage.items()}
    if row_count := np.any(list(masks.values()), axis=0).sum():
        table.notes.append(
            f"in {row_count:,} rows, under {100 * minimum:g}% of a sequence is aligned, so they do not count "
            "for that sequence (else --min-coverage 0)"
        )
    return masks


def _compute_coverage(
    table: Table, fields: dict[str, str], ids: dict[str, Any], scale: float | None
) -> dict[str, np.ndarray]:
    """Map each id column to the aligned fraction of its sequences. Empty if the file has no such information.

    `fields` is the result of `find_fields`, `ids` maps the two id columns to their `pandas.Categorical`, and `scale`
    is the similarity scale of the values.
    """
    query, target = sorted(ids, key=lambda name: (not _QUERY_FIELD.search(name), table.names.index(name)))
    if "mapped_fragments" in fields:
        mapped_count, total_count = table.numbers([fields["mapped_fragments"], fields["query_fragments"]]).T
        return dict.fromkeys(ids, mapped_count / np.maximum(total_count, 1))

    # With one coverage column, it applies to both sequences.
    if coverage_fields := sorted(
        filter(_COVERAGE_FIELD.search, fields), key=lambda name: not _QUERY_FIELD.search(name)
    ):
        coverage = table.numbers([fields[coverage_fields[0]], fields[coverage_fields[-1]]])
        is_percent = (coverage > 1).any() or (scale == 100 and coverage_fields[0] in _PERCENT_FIELDS)
        return dict(zip((query, target), coverage.T / (100 if is_percent else 1)))

    if fields.keys() >= set(_COORDINATE_FIELDS):
        return dict(zip((query, target), _compute_span_coverage(table, fields, [ids[query], ids[target]])))
    return {}


def _compute_span_coverage(table: Table, fields: dict[str, str], ids: list[Any]) -> np.ndarray:
    """Return the aligned span over the sequence length, in one row for the queries and one for the targets.

    Without `qlen` and `slen`, a length is the largest coordinate of that sequence in any hit. That is exact if it has
    a self hit and a lower bound otherwise, so the coverage is never underestimated.
    """
    import pandas as pd

    coordinates = table.numbers([fields[name] for name in _COORDINATE_FIELDS]).T
    starts, ends = coordinates[::2], coordinates[1::2]
    if "qlen" in fields and "slen" in fields:
        lengths = table.numbers([fields["qlen"], fields["slen"]]).T
    else:
        sequences = pd.api.types.union_categoricals(ids).codes
        lengths = pd.Series(np.maximum(starts, ends).ravel()).groupby(sequences).transform("max").to_numpy()
    alignment_lengths = table.numbers([fields["length"]]).T if "length" in fields else 0
    return np.maximum(np.abs(ends - starts) + 1, alignment_lengths) / np.maximum(lengths, 1).reshape(2, -1)
