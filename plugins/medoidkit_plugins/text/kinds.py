"""Recognises prose and sets, and names the words or members that set each cluster apart."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from medoidkit.plugin import Default, Kind, Result, are_bit_vectors, is_bit_vector, sample, sampled_strings
from medoidkit.plugin.radius import is_fraction
from medoidkit.plugin.terms import telling_terms, telling_words
from medoidkit_plugins.text.prose import is_prose

_TOPIC_OPTIONS = {"dimensions", "neighbors", "stop_words"}


class DocumentKind(Kind):
    name = "documents"
    metric = "topic"
    rank = 70

    def recognises(self, items: Any) -> bool:
        return is_prose(sampled_strings(items) or [])

    def choose_default_for_radius(self, items: Any, given: Mapping[str, Any], radius: float) -> Default:
        """Unrelated documents are about 1 apart under `topic`, and different ones can be 0 apart."""
        if is_fraction(radius) or given.keys() & _TOPIC_OPTIONS:
            return self.default(items, given)
        note = (
            f"max_distance={radius:g} counts character edits. To group these texts by subject, pass k or a "
            "max_distance between 0 and 1."
        )
        return Default("levenshtein", notes=[note])

    def describe(self, result: Result) -> list[str]:
        return telling_words(result, result.items)


class SetKind(Kind):
    name = "sets"
    metric = "jaccard"
    rank = 45

    def recognises(self, items: Any) -> bool:
        if isinstance(items, list):
            return all(isinstance(item, Set) or is_bit_vector(item) for item in sample(items))
        return getattr(items, "dtype", None) == np.bool_ and items.ndim == 2

    def describe(self, result: Result) -> list[str] | None:
        if not isinstance(result.items, list) or are_bit_vectors(result.items):
            return None
        return telling_terms(result, lambda position: map(str, result.items[position]))
