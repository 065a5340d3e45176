"""Recognises proteins, and points to the metric that scores them."""

import re
import statistics
from collections.abc import Mapping
from typing import Any

from medoidkit.plugin import Default, Kind, Result, sampled_strings
from medoidkit.plugin.metric import Items
from medoidkit.plugin.radius import reject_identity_threshold

_RESIDUES = re.compile(r"[A-Z*.-]*")
_SHORTEST = 20  # residues in the median item; shorter runs of capitals are as likely to be codes or names
_FEWEST_LETTERS = 16  # different ones: more than nucleotides have codes
_SCORED_ONLY = {"matrix", "gap_open", "gap_extend"}


class ProteinKind(Kind):
    """Edits stay the default: they are what a threshold of identity means, and a filter finds near pairs by them."""

    name = "proteins"
    metric = "levenshtein"
    rank = 75

    def recognises(self, items: Items) -> bool:
        some = sampled_strings(items)
        if not some or not all(map(_RESIDUES.fullmatch, some)):
            return False
        letters = {letter for letter in set().union(*some) if letter.isalpha()}
        return statistics.median(map(len, some)) >= _SHORTEST and len(letters) >= _FEWEST_LETTERS

    def default(self, items: Items, given: Mapping[str, Any]) -> Default:
        if given.keys() & _SCORED_ONLY:
            return Default("protein")
        note = (
            "These look like proteins, and every edit counted the same. "
            "To score substitutions by BLOSUM62, with affine gaps, name the metric protein."
        )
        return Default(self.metric, notes=[note])

    def choose_default_for_radius(self, items: Items, given: Mapping[str, Any], radius: float) -> Default:
        default = self.default(items, given)
        if default.metric == self.metric:
            reject_identity_threshold(radius)
        return default

    def describe(self, result: Result) -> list[str]:
        return [f"{sum(map(str.isalpha, medoid)):,} residues" for medoid in result.medoids]
