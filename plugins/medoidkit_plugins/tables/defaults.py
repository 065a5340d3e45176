"""Chooses the metric and its options for a table, when the user names none."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from medoidkit.files.table import identifiers
from medoidkit.plugin import Default, as_table, coordinate_columns, printable, type_of
from medoidkit.plugin.frames import SAMPLED, TYPED
from medoidkit_plugins.tables import columns
from medoidkit_plugins.tables.text_columns import parse_text_columns

_EARTH_RADIUS = 6371.0  # the mean, in kilometres
_HAVERSINE_OPTIONS = {"degrees", "radius", "columns"}


@dataclass(frozen=True)
class Column:
    """A column that counts, with its type for gower."""

    name: str
    kind: str
    numbers: np.ndarray | None
    """Its values, if they are numbers or dates."""


def default_for(items: Any, given: Mapping[str, Any]) -> Default:
    """Great-circle distance for a table of places; otherwise gower, without identifiers and safe from outliers."""
    table, _, parsed_types = parse_text_columns(as_table(items))
    names = list(table.columns)
    types, levels, weights = (
        columns.by_column(option, given.get(option), names) for option in ("types", "levels", "weights")
    )
    counted = [survey(table[name], types.get(name), name in levels) for name in names if _counts(weights, name)]

    spoken_for = {*types, *levels, *weights, *table.attrs.get(TYPED, ())}
    ids = [each.name for each in counted if each.name not in spoken_for and is_identifier(table, each)]
    if len(ids) == len(counted):
        ids = []
    counted = [each for each in counted if each.name not in ids]

    places = _places(counted)
    if given and given.keys() <= _HAVERSINE_OPTIONS and (places or "columns" in given):
        return Default("haversine", {"degrees": True, "radius": _EARTH_RADIUS, **given}, [_unit_note(given)])
    if places and not given and _are_only_places(counted, places):
        return _great_circle(places, names)

    options: dict[str, Any] = {}
    notes = []
    if ids:
        options["weights"] = weights | dict.fromkeys(ids, 0)
        notes.append(f"Left out, as identifiers or free text: {_listed(ids)}. To keep one in, give it a weight.")
    if parsed := [each.name for each in counted if each.name in parsed_types]:
        options["parse_text"] = True
        notes.append(
            f"The text in {_listed(parsed)} is read as in a file: as numbers, dates, missing values, or categories "
            "in any letter case. To compare the text itself, name the metric gower."
        )
    if "scale" not in given and (flattened := [each.name for each in counted if _is_flattened(each)]):
        options["scale"] = dict.fromkeys(flattened, "robust")
        notes.append(
            f"Outliers would flatten {_listed(flattened)}, so the range leaves them out. "
            "Check those values; scale=range counts them."
        )
    if places:
        notes.append(
            f"{_listed([each.name for each in places])} count as two plain columns. For great-circle kilometres "
            "between the places alone, use the metric haversine with degrees=true and radius=6371."
        )
    return Default("gower", options, notes)


def _counts(weights: Mapping[str, Any], name: str) -> bool:
    return not np.array_equal(weights.get(name, 1), 0)


def survey(column: Any, given_type: str | None, has_levels: bool) -> Column:
    kind = type_of(column, given_type, has_levels)
    if kind in ("numeric", "date"):
        return Column(column.name, kind, columns.as_numbers(column, kind))
    return Column(column.name, kind, None)


def is_identifier(table: Any, column: Column) -> bool:
    import pyarrow as pa

    is_duration = table[column.name].dtype.kind == "m"
    if column.kind == "numeric" and column.numbers is not None and not is_duration:
        gaps = np.isnan(column.numbers)
        numbers = np.where(gaps, 0, column.numbers)
        if (numbers != np.rint(numbers)).any() or abs(numbers).max() >= 2.0**63:
            return False
        cells = pa.array(numbers.astype(np.int64), mask=gaps)
    elif column.kind == "categorical" and _mostly_distinct(table[column.name]):
        try:
            cells = pa.array(table[column.name].astype("string")).cast(pa.string())
        except UnicodeError:  # Arrow holds no lone surrogates
            return False
    else:
        return False

    is_first = column.name == table.columns[0]
    is_alone = len(table.columns) == 1
    rows = table.attrs.get(SAMPLED)
    return identifiers.is_identifier(column.name, cells, is_first=is_first, is_alone=is_alone, rows=rows)


def _mostly_distinct(column: Any) -> bool:
    """A quick test that spares most columns their conversion."""
    try:
        codes, distinct = column.array[: identifiers.HEAD].factorize()
    except TypeError:  # it holds lists, which gower will explain
        return False
    return bool(len(distinct) > np.count_nonzero(codes >= 0) / 2)


def _is_flattened(column: Column) -> bool:
    return column.numbers is not None and columns.is_flattened(column.numbers)


def _places(counted: list[Column]) -> list[Column]:
    """The latitude and the longitude, or nothing."""
    numeric = {each.name: each for each in counted if each.kind == "numeric"}
    return [numeric[name] for name in coordinate_columns(list(numeric)) or ()]


def _are_only_places(counted: list[Column], places: list[Column]) -> bool:
    """Whether every row has a place in degrees, and nothing else but text."""
    if sum(each.kind != "categorical" for each in counted) > len(places):
        return False

    latitude, longitude = (np.abs(np.asarray(each.numbers)).max() for each in places)  # NaN if there is a gap
    # As degrees, such small values would all lie in the sea off West Africa. They are radians, or scaled.
    too_small = latitude <= np.pi and longitude <= 2 * np.pi
    return bool(latitude <= 90 and longitude <= 360 and not too_small)


def _great_circle(places: list[Column], names: list[str]) -> Default:
    used = [each.name for each in places]
    others = [name for name in names if name not in used]
    left_out = f" Left out: {_listed(others)}." if others else ""
    note = f"The places in {_listed(used)} are compared on the globe. {_unit_note({})}{left_out}"
    options = {"degrees": True, "radius": _EARTH_RADIUS, "columns": used}
    return Default("haversine", options, [f"{note} To compare the columns instead, name the metric gower."])


def _unit_note(given: Mapping[str, Any]) -> str:
    unit = "the unit of radius" if "radius" in given else "kilometres"
    return f"Distances, and max_distance, are in {unit}."


def _listed(names: list[str]) -> str:
    shown = ", ".join(repr(printable(name, 30)) for name in names[:8])
    return shown if len(names) <= 8 else f"{shown} and {len(names) - 8:,} more"
