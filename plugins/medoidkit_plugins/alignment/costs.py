"""The cost of substituting one state for another: from a table, or learned from transition rates."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from medoidkit.files.distances import read_distances
from medoidkit.plugin import InputError, Source, require
from medoidkit_plugins.alignment.states import MISSING, States, in_order, state_name

RATE_CEILING = 2.0  # what two states cost if neither ever follows the other

Table = dict[str, dict[str, float]]  # [state of the item][state of the medoid]


def from_rates(states: States, weights: np.ndarray) -> np.ndarray:
    """2 - p(b follows a) - p(a follows b), over the weighted steps between two known states."""
    data, starts, lengths = states.codes.parts()
    steps = np.maximum(lengths - 1, 0)
    places = np.arange(steps.sum()) + np.repeat(starts - (np.cumsum(steps) - steps), steps)

    size = len(states.names)
    pairs = data[places].astype(np.intp) * size + data[places + 1]
    counts = np.bincount(pairs, np.repeat(weights, steps), size * size).reshape(size, size).astype(float)
    missing = states.names.index(MISSING)
    counts[missing] = counts[:, missing] = 0

    totals = counts.sum(axis=1, keepdims=True)
    rates = np.divide(counts, totals, out=np.zeros_like(counts), where=totals > 0)
    costs = RATE_CEILING - (rates + rates.T)
    np.fill_diagonal(costs, 0)
    return costs


def table_of_frame(frame: Any) -> Table:
    """Rows are named by the index, or by a first column of names, or else are in the order of the columns."""
    frame = frame.to_pandas() if hasattr(frame, "to_pandas") else frame
    if frame.shape[1] == len(frame) + 1:
        frame = frame.set_index(frame.columns[0])

    columns = list(map(state_name, frame.columns))
    rows = list(map(state_name, frame.index))
    is_unnamed = rows == list(map(str, range(len(rows)))) and set(rows) != set(columns)
    return table_of_array(frame.to_numpy(), columns if is_unnamed else rows, columns)


def table_of_file(path: str) -> Table:
    dataset = read_distances(Source(path), {"similarity": False})
    names = list(map(state_name, dataset.ids))
    return table_of_array(dataset.items, names, names)


def table_of_mapping(costs: Mapping[Any, Any]) -> Table:
    """From `{a: {b: cost}}` or `{(a, b): cost}`."""
    table: Table = {}
    for key, value in costs.items():
        if isinstance(value, Mapping):
            table.setdefault(state_name(key), {}).update({state_name(other): cost for other, cost in value.items()})
        elif isinstance(key, tuple) and len(key) == 2:
            table.setdefault(state_name(key[0]), {})[state_name(key[1])] = value
        else:
            raise InputError(f"A dict of costs is {{a: {{b: cost}}}} or {{(a, b): cost}}, but has the key {key!r}.")
    return table


def table_of_array(costs: Any, rows: Sequence[str], columns: Sequence[str]) -> Table:
    array = np.asarray(costs, object)
    require(
        array.shape == (len(rows), len(columns)),
        f"costs has the shape {array.shape}, but needs a row and a column for each state: {', '.join(columns)}.",
    )
    return {row: dict(zip(columns, values)) for row, values in zip(rows, array.tolist())}


def only_order(names: list[str]) -> list[str]:
    """The states in sorted order, for an array of costs. Python and R must agree on what that is."""
    ordered = in_order([name for name in names if name != MISSING])
    if not all(map(str.isdecimal, ordered)) and ordered != sorted(ordered):
        raise InputError(
            f"An array of costs does not say which row is which state, and {', '.join(ordered)} can be sorted in "
            "two ways. Name its rows with states=, or give a frame or a dict."
        )
    return ordered


def from_table(table: Table) -> tuple[list[str], np.ndarray]:
    """The states and their matrix. A cost given one way holds both ways, and a gap costs as much as the dearest."""
    names = in_order(list({MISSING}.union(table, *table.values())))
    place = {name: code for code, name in enumerate(names)}
    costs = np.full((len(names), len(names)), np.nan)
    np.fill_diagonal(costs, 0)
    for state, row in table.items():
        for other, cost in row.items():
            costs[place[state], place[other]] = _checked(cost, state, other)

    costs = np.where(np.isnan(costs), costs.T, costs)
    dearest = np.nanmax(costs)
    for of_gaps in costs[-1], costs[:, -1]:
        of_gaps[np.isnan(of_gaps)] = dearest

    if np.isnan(costs).any():
        state, other = (names[code] for code in np.argwhere(np.isnan(costs))[0])
        raise InputError(f"costs has no entry for {state!r} and {other!r}. Add one.")
    return names, costs


def _checked(cost: Any, state: str, other: str) -> float:
    if not isinstance(cost, int | float | np.number) or cost < 0 or np.isinf(cost):
        raise InputError(f"The cost of {state!r} for {other!r} must be a finite number, 0 or more; not {cost!r}.")
    if state == other and cost != 0:
        raise InputError(f"The cost of {state!r} for itself must be 0, not {cost!r}. Give costs, not similarities.")
    return float(cost)
