"""Recognises strings and token lists, and describes their clusters."""

from collections import defaultdict
from typing import Any

import numpy as np

from medoidkit.plugin import Kind, Result, is_frame, printable, sample, sampled_strings

# A spelling is too frequent for a typing error if it has this weight, and this fraction of its medoid's weight.
_MIN_DISTINCT_NAME_WEIGHT = 5
_MIN_DISTINCT_NAME_RATIO = 0.25


class StringKind(Kind):
    name = "strings"
    metric = "levenshtein"
    rank = 60

    def recognises(self, items: Any) -> bool:
        return sampled_strings(items) is not None

    def describe(self, result: Result) -> list[str]:
        medoids = list(result.medoids)
        phrases = [""] * len(medoids)
        has_variants = np.bincount(result.labels + 1, result.distances > 0, len(medoids) + 1)[1:] > 0
        for cluster in np.flatnonzero(has_variants | (result.sizes > 1)).tolist():
            medoid = medoids[cluster]
            members = result.members(cluster, 2000)
            nearest = members[np.argsort(result.distances[members], kind="stable")]
            others = [text for text in dict.fromkeys(result.items[each] for each in nearest) if text != medoid]
            if len(medoid) <= 40 and others:
                phrases[cluster] = "with " + ", ".join(printable(text, 24) for text in others[:3])
        return phrases

    def notes(self, result: Result) -> list[str]:
        """Report frequent spellings that `max_distance` merged, since they may be different names."""
        if result.max_distance is None or not isinstance(result.items, list):
            return []
        spelling_weights: defaultdict[str, float] = defaultdict(float)
        for text, weight in zip(result.items, result.weights.tolist()):
            spelling_weights[text] += weight

        merged_names = {}
        medoids = list(result.medoids)
        for index in np.flatnonzero((result.distances > 0) & (result.labels >= 0)).tolist():
            text, medoid = result.items[index], medoids[result.labels[index]]
            min_weight = max(_MIN_DISTINCT_NAME_WEIGHT, _MIN_DISTINCT_NAME_RATIO * spelling_weights[medoid])
            if spelling_weights[text] >= min_weight:
                merged_names[text] = medoid
        if not merged_names:
            return []

        most_frequent = sorted(merged_names, key=spelling_weights.__getitem__, reverse=True)[:3]
        examples = ", ".join(
            f"{printable(text, 24)} into {printable(merged_names[text], 24)}" for text in most_frequent
        )
        return [
            f"Frequent spellings were merged ({len(merged_names):,} in all): {examples}. If they are different names, "
            "lower max_distance, or pass them as keep."
        ]


class TokenKind(Kind):
    name = "tokens"
    metric = "levenshtein"
    rank = 55

    def recognises(self, items: Any) -> bool:
        some: list[Any] = [None] if is_frame(items) else sample(items)
        if all(isinstance(item, bytes) for item in some):
            return True
        lists = all(isinstance(item, list | tuple) for item in some)
        return lists and any(some) and all(isinstance(token, str) for item in some for token in item)
