"""Decides whether the values of a file are distances or similarities."""

import re

import numpy as np

from medoidkit.files.distances.columns import Options
from medoidkit.files.source import Source
from medoidkit.files.table import Schema

DISTANCE_NAME = re.compile(r"dist|dissim|cost|^(d|snps?|km|miles|(travel[\W_]?)?time|duration|minutes)$", re.I)
SIMILARITY_NAME = re.compile(
    r"(^|[\W_])(a[na]i|[pf]?ident(ity)?|seq_?id|sim)($|[\W_](?!\d+_percentile))|(?<!dis)similar", re.I
)
# Scores, and coefficients whose names are also used for one minus the coefficient.
_AMBIGUOUS_NAME = re.compile(
    r"score|^bits$|^corr|^r2?$|pearson|spearman|jaccard|tanimoto|dice|cosine|containment|overlap|affinity|kinship", re.I
)
_MIN_ANI = 70  # percent; FastANI and skani report little below 80


def is_in_ani_range(values: np.ndarray) -> bool:
    """Whether the positive finite `values` are at most 100, and at least half of them reach `_MIN_ANI`."""
    positive = values[np.isfinite(values) & (values > 0)]
    return bool(len(positive) and positive.max() <= 100 and (positive >= _MIN_ANI).mean() >= 0.5)


def infer_similarity_scale(
    source: Source, options: Options, values: np.ndarray, self_values: np.ndarray, name: str = ""
) -> float | None:
    """Return the similarity of identical items, 1 or 100, or None if `values` are distances.

    `self_values` are those that compare an item with itself, and `name` is the name of the value column, if any.
    """
    saved_schema = Schema.of(options)
    is_similarity = options.get("similarity", False if DISTANCE_NAME.search(name) else None)
    if saved_schema.similarity or is_similarity is False:
        return saved_schema.similarity

    maximum = values.max(where=np.isfinite(values), initial=0)
    scale = 1.0 if maximum <= 1 + 1e-6 else 100.0
    self_values = self_values[np.isfinite(self_values)]
    is_maximal_on_self = (
        len(self_values) > 1
        and self_values.min() > 0
        and np.median(self_values) >= np.quantile(values[np.isfinite(values)], 0.9)
    )
    if is_similarity or SIMILARITY_NAME.search(name) or (is_maximal_on_self and np.allclose(self_values, scale, 0.01)):
        if maximum > 100.001:
            raise source.error(
                f"similarities must be fractions or percentages, but the largest value is {maximum:g}. "
                "Convert the scores to distances, or select another column with --value."
            )
        return scale

    is_unverified = saved_schema.columns is None and (not len(self_values) or self_values.min() > 0)
    if is_maximal_on_self or (is_unverified and (_AMBIGUOUS_NAME.search(name) or is_in_ani_range(values))):
        raise source.error(
            "its values may be similarity scores, which are higher for closer items. Pass --similarity if they are "
            "fractions or percentages such as ANI, or --no-similarity if they are distances. In a list of pairs, "
            "--value selects another column."
        )
    return None


def describe_similarity(scale: float | None) -> list[str]:
    """Return the note on the conversion to distances, if there was one."""
    return [f"the values are similarities, so a distance is {scale:g} minus the value"] if scale else []
