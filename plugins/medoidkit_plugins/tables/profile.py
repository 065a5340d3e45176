"""The columns of a table that are worth profiling, and the phrases that set each segment against the whole."""

from typing import Any

import numpy as np

from medoidkit.files.table.identifiers import is_free_text
from medoidkit.plugin import InputError, Result, Trait, as_table, printable
from medoidkit_plugins.tables import columns, defaults
from medoidkit_plugins.tables.text_columns import parse_fitted_frame

_TELLING = 0.3  # standard deviations from the whole, from which a trait is worth a phrase
_PHRASES = 3  # for a cluster
_NAME_WIDTH = 24  # characters


def compared_names(result: Result) -> list[str] | None:
    """The columns that the metric looks at, if it says."""
    state = result.metric.state
    if "columns" in state:
        return [entry["name"] for entry in state["columns"]]
    return state.get("names")


def profiled_columns(result: Result) -> dict[str, Any]:
    """The compared columns and then the others, each in its type, without identifiers and free text."""
    table = parse_fitted_frame(result.items, result.metric)
    fitted = {entry["name"]: entry for entry in result.metric.state.get("columns", ())}
    compared = set(compared_names(result) or table.columns)

    found = {}
    for name in sorted(table.columns, key=lambda name: name not in compared):
        entry = fitted.get(name, {})
        try:
            column = defaults.survey(table[name], entry.get("type"), has_levels=False)
            is_measured = name in compared and column.numbers is not None
            is_text = column.kind == "categorical" and is_free_text(table[name])
            if is_measured or not (is_text or defaults.is_identifier(table, column)):
                found[name] = _in_its_type(table[name], column, entry.get("levels"))
        except (InputError, TypeError):  # a column that is not compared may hold anything, such as lists
            continue
    return found


def _in_its_type(values: Any, column: defaults.Column, levels: list[str] | None) -> Any:
    import pandas as pd

    if column.numbers is not None:
        if column.kind == "date":
            return pd.to_datetime(column.numbers.round(), unit="s")
        return values if values.dtype.kind == "m" else column.numbers
    if levels:
        ranks = np.nan_to_num(columns.as_numbers(values, "ordinal", levels), nan=-1).astype(int)
        return pd.Categorical.from_codes(ranks, levels, ordered=True)
    return values.astype("category") if values.dtype.kind in "iufMm" else values


def compared_traits(result: Result) -> list[Trait]:
    names = compared_names(result)
    if names is None:
        names = list(as_table(result.items).columns)
    compared = set(names)
    return [trait for trait in result.traits if trait.column in compared]


def describe(result: Result) -> list[str]:
    """For each cluster, the few columns in which it differs most from the whole."""
    traits = compared_traits(result)
    strongest, strengths = _strongest_by_column(traits, result.k)
    ranked = np.argsort(-strengths, axis=0, kind="stable")[:_PHRASES]
    clusters = np.arange(result.k)
    chosen = np.where(strengths[ranked, clusters] >= _TELLING, strongest[ranked, clusters], -1)

    phrases = np.full(chosen.shape, "", object)
    for position in np.unique(chosen[chosen >= 0]):
        ranks, where = np.nonzero(chosen == position)
        phrases[ranks, where] = _phrases(traits[position], where)
    return ["; ".join(filter(None, each)) for each in phrases.T.tolist()]


def _strongest_by_column(traits: list[Trait], k: int) -> tuple[np.ndarray, np.ndarray]:
    """For each column and cluster, the position of the most telling trait, and its strength."""
    rows = {name: row for row, name in enumerate(dict.fromkeys(trait.column for trait in traits))}
    strongest = np.zeros((len(rows), k), np.intp)
    strengths = np.zeros((len(rows), k))
    for position, trait in enumerate(traits):
        row = rows[trait.column]
        strength = _strength(trait)[:k]
        is_stronger = strength > strengths[row]
        strongest[row, is_stronger] = position
        strengths[row, is_stronger] = strength[is_stronger]
    return strongest, strengths


def _strength(trait: Trait) -> np.ndarray:
    """That a segment has a category says more than that it lacks one. A quarter more counts as one deviation."""
    if trait.category is None:
        return abs(trait.scores())
    return 4 * (trait.means - trait.overall)


def _phrases(trait: Trait, clusters: np.ndarray) -> np.ndarray:
    name = printable(column_name(trait), _NAME_WIDTH)
    if trait.category is not None:
        name += f" = {printable(trait.category, _NAME_WIDTH)}"
    elif name[-1:].isdigit():
        name += ":"

    means, inverse = np.unique(trait.means[clusters], return_inverse=True)
    overall = trait.spelt(trait.overall)
    return np.array([f"{name} {trait.spelt(mean)} (all: {overall})" for mean in means.tolist()], object)[inverse]


def column_name(trait: Trait) -> str:
    """A file without a header has numbers for names."""
    return f"column {trait.column}" if trait.column.isdecimal() else trait.column
