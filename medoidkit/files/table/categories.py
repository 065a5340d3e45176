"""Categories and booleans from dictionary-encoded text: `codes` index the unique `texts`, and -1 is missing."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from medoidkit.files.table import cells
from medoidkit.files.table.libraries import pd


def build_booleans(codes: np.ndarray, texts: list[str], missing_markers: Collection[str]) -> Any:
    """A pandas boolean array, or None if some text is neither a boolean nor missing."""
    lowered = [text.lower() for text in texts]
    if not all(text in cells.TRUTHS or cells.is_missing(text) or text in missing_markers for text in lowered):
        return None
    return pd.array([*map(cells.TRUTHS.get, lowered), None], "boolean")[codes]


def build_categorical(codes: np.ndarray, texts: list[str], missing_markers: Collection[str]) -> Any:
    """A pandas categorical in which equal texts are one category."""
    labels = np.array([None if text.lower() in missing_markers else text for text in texts], object)
    new_codes, categories = pd.factorize(labels)
    if len(categories) < len(texts):
        codes = np.append(new_codes, -1).astype(np.min_scalar_type(-len(texts))).take(codes)
    return pd.Categorical.from_codes(codes, categories, validate=False)


def choose_spellings(codes: np.ndarray, texts: list[str], saved: Mapping[str, str]) -> dict[str, str]:
    """Map each case-folded category to its `saved` spelling, or else to its most frequent one."""
    if len(set(map(cells.fold_case, texts))) < len(texts):
        texts = [texts[code] for code in np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")]

    spellings = dict(saved)
    for text in texts:
        spellings.setdefault(cells.fold_case(text), text)
    return spellings
