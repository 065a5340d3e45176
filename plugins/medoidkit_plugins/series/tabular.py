"""Series in a table with a time column: wide (one series a column) or long (one row for each series and time)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from medoidkit.files.table import Table, cells, listed, read_table
from medoidkit.plugin import Dataset, Files, Format, Ragged, Source, joined, require, short_names
from medoidkit_plugins.series.clock import Rows, averaged, in_readable_units, ranks, series_ticks
from medoidkit_plugins.series.gaps import Gappy, interpolate, trimmed
from medoidkit_plugins.series.grouping import has_conflicting_ids, merge_ids, normalize_id, read_groups
from medoidkit_plugins.series.layout import Axes, Periods, TimeFirst
from medoidkit_plugins.series.options import PERIOD_OPTIONS, SERIES_OPTIONS
from medoidkit_plugins.series.periods import cut_periods, find_peak_periods, normalize_period
from medoidkit_plugins.series.steps import Stamps, read_date_and_hour, read_stamps
from medoidkit_plugins.series.tracks import track_channels
from medoidkit_plugins.series.typical import TABLES
from medoidkit_plugins.series.typical_year import merge_typical_year
from medoidkit_plugins.series.validation import (
    reject_index_column,
    reject_key_columns,
    reject_sentinels,
    reject_unordered_labels,
)

# Models saved without a version always fold the case of ids, keep the source years of a typical year, and skip
# the checks in `validation`.
_LAYOUT_VERSION = 2


@dataclass(frozen=True)
class _Origin:
    """Where the items are in the table. `item_of_row` is None if each is a column."""

    table: Table
    time_columns: list[str]
    group: str | None
    channels: list[str]
    times: np.ndarray
    layout: dict[str, Any]
    item_of_row: np.ndarray | None = None
    excluded_peaks: dict[str, tuple[float, str]] = field(default_factory=dict)

    @property
    def time_label(self) -> str:
        return " and ".join(self.time_columns)

    def options(self, **more: Any) -> dict[str, Any]:
        """The reading options that read another file in the same way."""
        options = self.table.schema.as_options()
        channels = None if self.item_of_row is None else self.channels
        options["layout"]["series"] = {**self.layout, "channels": channels, **more}
        return options


class SeriesTable(Format):
    name = "series"
    rank = 80
    options = SERIES_OPTIONS
    reads_folders = True

    def claims(self, source: Source, options: Mapping[str, Any]) -> bool:
        return "time" in options or "period" in options

    def read(self, source: Source, **options: Any) -> Dataset:
        dataset = _read_file(source, options)
        return _attach_periods(dataset, dataset.items, [dataset], options) if "period" in options else dataset

    def read_several(self, sources: Sequence[Source], **options: Any) -> Dataset:
        """The later files are read by the first one's conventions. A series lies within one file."""
        first = _read_file(sources[0], options)
        parts = [first, *(_read_file(source, {**options, **first.options}) for source in sources[1:])]
        whole = joined(parts, short_names(sources))
        noun = "periods" if "period" in options else "series"
        notes = [f"{len(whole):,} {noun}, each within one file"]
        notes += [f"in {source.name}: {'; '.join(part.notes)}" for source, part in zip(sources, parts)]
        whole = replace(whole, notes=notes, source=parts)

        if "period" in options:
            return _attach_periods(whole, np.asarray(whole.items).view(Periods), parts, options)
        items = TimeFirst(whole.items)
        axes = first.items.axes
        on_one_clock = all(np.array_equal(part.items.axes.times, axes.times) for part in parts)
        items.axes = axes if on_one_clock else Axes(axes.channels)
        return replace(whole, items=items)

    def write(self, dataset: Dataset, positions: np.ndarray, weights: np.ndarray, stem: Path) -> None:
        if dataset.files:
            self._write_by_file(dataset.source, dataset.files, positions, weights, stem)
            return

        origin = dataset.source
        if origin.item_of_row is None:
            names = [*origin.time_columns, *(dataset.ids[position] for position in positions)]
            origin.table.only(names).write_rows(np.arange(len(origin.table)), stem)
            return

        clusters = np.full(len(dataset) + 1, -1, np.int32)  # the spare last cell is for rows that are in no item
        clusters[positions] = np.arange(len(positions))
        cluster_of_row = clusters[origin.item_of_row]
        rows = np.flatnonzero(cluster_of_row >= 0)
        origin.table.write_rows(rows[np.lexsort((origin.times[rows], cluster_of_row[rows]))], stem)

    def _write_by_file(
        self, parts: list[Dataset], files: Files, positions: np.ndarray, weights: np.ndarray, stem: Path
    ) -> None:
        """The files need share neither times nor columns, so each gets its own, such as medoids.march.csv."""
        for file in np.unique(files.of_item[positions]):
            is_here = files.of_item[positions] == file
            first = np.searchsorted(files.of_item, file)
            name = f"{stem.name}.{files.names[file].replace('/', '_')}.suffix"
            self.write(parts[file], positions[is_here] - first, weights[is_here], stem.with_name(name))


def _read_file(source: Source, options: Mapping[str, Any]) -> Dataset:
    if "time" not in options:
        raise source.error("series in a table need --time, the column that orders their steps.")
    for option in PERIOD_OPTIONS:
        require("period" in options or not options.get(option.name), f"{option.spelling} needs --period.")

    table = read_table(source, options)
    time_columns = list(dict.fromkeys(map(table.find, listed(options["time"]))))
    require(len(time_columns) <= 2, f"--time takes one column, or a date and an hour column; got {time_columns}.")
    id_column = table.find(options["id"]) if "id" in options else None
    channels = _value_columns(table, options, [*time_columns, id_column])

    saved_layout = options["layout"].get("series", {}) if "layout" in options else {"version": _LAYOUT_VERSION}
    layout = {"version": saved_layout.get("version", 1), "hour_shift": saved_layout.get("hour_shift", 0.0)}
    rows = _read_rows(table, time_columns, id_column, channels, layout)
    _release_scratch_memory()

    origin = _Origin(table, time_columns, id_column, channels, rows.stamps.values, layout)
    _require_values(rows, origin, every_channel=id_column is None or "period" in options)
    if layout["version"] > 1 and "value" not in options:
        reject_index_column(table, channels, rows.values)
    if layout["version"] > 1 and options.get("check_sentinels", True):
        reject_sentinels(table, channels, rows.values)
    return _periods(rows, origin, options) if "period" in options else _series(rows, origin, options)


def _read_rows(
    table: Table, time_columns: list[str], id_column: str | None, channels: list[str], layout: dict[str, Any]
) -> Rows:
    """Read the series index, timestamp and values of each row. Update `layout["hour_shift"]`."""

    def read_times(groups: np.ndarray) -> Stamps:
        if len(time_columns) == 1:
            return read_stamps(table, time_columns[0], groups)
        stamps, layout["hour_shift"] = read_date_and_hour(table, time_columns[0], time_columns[1], layout["hour_shift"])
        return stamps

    groups, ids = read_groups(table, id_column)
    if layout["version"] > 1 and id_column is not None and "" in ids:
        row = int(np.argmax(groups == ids.index("")))
        raise table.error(row, f"the series id in column {id_column!r} is missing. Fill it in.")

    merged_groups, merged_ids = merge_ids(groups, ids, normalize_id if layout["version"] > 1 else cells.fold_case)
    stamps = read_times(merged_groups)
    if len(merged_ids) < len(ids):
        if layout["version"] > 1 and has_conflicting_ids(groups, ids, stamps.values):
            table.notes.append(f"in column {id_column}, ids that differ only in case or a final period are separate")
            stamps = read_times(groups)
        else:
            table.notes.append(f"in column {id_column}, ids that differ only in case or a final period are merged")
            groups, ids = merged_groups, merged_ids

    rows = Rows(groups, stamps, table.numbers(channels), ids)
    if stamps.scale == "label":
        table.notes.append(f"the times in {time_columns[0]} are no full dates, so the rows keep the order of the file")
    if layout["hour_shift"]:
        table.notes.append(f"column {time_columns[-1]} labels the end of each interval, so hour 24 is on the same date")
    if layout["version"] == 1:
        return rows

    if stamps.scale == "label":
        reject_unordered_labels(table, rows, time_columns[0])
    stamps = merge_typical_year(stamps, groups)
    if stamps.month_offsets is not None:
        table.notes.append("the months come from different years, and are read as one year from January to December")
    return replace(rows, stamps=stamps)


def _release_scratch_memory() -> None:
    """Arrow holds on to what it has freed, which NumPy cannot use."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()


def _periods(rows: Rows, origin: _Origin, options: Mapping[str, Any]) -> Dataset:
    table = origin.table
    period = normalize_period(options["period"])
    cutting = cut_periods(rows, origin.channels, table.source, {**options, "period": period})
    _check_repeats(rows, origin, cutting.repeats, options)

    items = cutting.items
    if origin.layout["version"] > 1 and items.shape[1] == 1 and 2 * cutting.repeats >= len(table):
        raise table.source.error(
            f"--period {period} would average each period into one step, because the rows of a period share one "
            f"timestamp. If another column holds the hour, pass --time {origin.time_columns[0]} --time COLUMN."
        )

    noun = "period" if len(items) == 1 else "periods"
    note = f"{len(items):,} {noun} of {items.shape[1]:,} steps from {cutting.ids[0]}, of {', '.join(origin.channels)}"
    notes = [note, *cutting.notes, *table.notes]
    origin = replace(origin, item_of_row=cutting.item_of_row, excluded_peaks=cutting.excluded_peaks)
    saved_options = {**origin.options(cut=cutting.cut), "period": period}
    return Dataset(items, cutting.ids, notes=notes, options=saved_options, source=origin)


def _attach_periods(dataset: Dataset, items: Periods, parts: list[Dataset], options: Mapping[str, Any]) -> Dataset:
    """Return `dataset` with `items`, their kept peaks and their result tables. `parts` has one dataset per file."""
    peak_channels = [parts[0].source.table.find(name) for name in listed(options.get("keep_peak"))]
    items.axes = parts[0].items.axes
    items.peaks = find_peak_periods(items, peak_channels, [part.source.excluded_peaks for part in parts])
    items.rescale = bool(options.get("rescale"))
    return replace(dataset, items=items, keep=items.peaks, tables=TABLES)


def _series(rows: Rows, origin: _Origin, options: Mapping[str, Any]) -> Dataset:
    table = origin.table
    is_long = origin.group is not None

    # A track's pauses are no gaps. A model that was fitted without a clock goes on without one.
    is_track = is_long and track_channels(origin.channels, rows.values, rows.groups) is not None
    keeps_clock = "layout" not in options or options["layout"].get("series", {}).get("clock", False)
    ticks, shared = series_ticks(rows) if keeps_clock and not is_track else (ranks(rows), None)

    lengths = rows.each(np.maximum, ticks) + 1
    if shared:
        lengths[:] = lengths.max()
    starts = np.cumsum(lengths) - lengths
    steps, repeats = averaged(starts[rows.groups] + ticks, rows.values, int(lengths.sum()))
    _check_repeats(rows, origin, repeats, options)

    if is_long:
        ids = rows.names
        series = Ragged.split(steps, lengths)
        shape = f"one for each {origin.group}, of {', '.join(origin.channels)}"
        origin = replace(origin, item_of_row=rows.groups)
    else:
        ids = origin.channels
        series = Ragged.split(steps.T.reshape(-1, 1), np.full(steps.shape[1], len(steps)))
        shape = "one a column"

    spans = Gappy.of(trimmed(series, leading=True, trailing=True))
    if not shared:
        series = spans
    if not is_track:
        _bridge_short_gaps(series, spans, table)

    items = TimeFirst(each[:, 0] if each.shape[1] == 1 else each for each in series)
    items.axes = Axes(origin.channels if is_long else (), *_time_axis(ticks, shared, origin.time_label))
    shortest = spans.lengths.min()
    longest = spans.lengths.max()
    lengths = f"{shortest}" if shortest == longest else f"{shortest} to {longest}"
    note = f"{len(items):,} series of {lengths} steps: {shape}"
    notes = [f"{note}, ordered by {origin.time_label}", *table.notes]
    return Dataset(items, ids, None, "dtw", notes, origin.options(clock=keeps_clock), origin)


def _bridge_short_gaps(series: Ragged, spans: Gappy, table: Table) -> None:
    """In place. `spans` are the same series, from the first value of each to its last."""
    missing = np.isnan(series.data).sum()
    interpolate(series, np.repeat(~spans.unfit, series.lengths), ends=False)
    if filled := missing - np.isnan(series.data).sum():
        table.notes.append(f"values interpolated in short gaps: {filled:,}")


def _time_axis(ticks: np.ndarray, shared: Stamps | None, name: str) -> tuple[np.ndarray | None, str]:
    """The time of each tick of a shared clock, and its name."""
    if shared is None:
        return None, "step"

    seen = np.full(ticks.max() + 1, np.nan)
    seen[ticks] = shared.values
    interpolate(Ragged.split(seen[:, None], [len(seen)]))
    if shared.scale == "duration":
        times, unit = in_readable_units(seen)
        return times, f"{name} ({unit})"
    return shared.shown(seen), name


def _check_repeats(rows: Rows, origin: _Origin, repeats: int, options: Mapping[str, Any]) -> None:
    """Note that `repeats` rows with duplicate timestamps were averaged, or raise if they look like separate steps."""
    if not repeats:
        return

    table = origin.table
    excluded = {*origin.time_columns, origin.group, *map(table.find, listed(options.get("ignore")))}
    unused = [name for name in table.names if name not in excluded and name not in origin.channels]
    is_mostly_repeats = 2 * repeats >= len(table)
    if is_mostly_repeats and origin.layout["version"] > 1:
        has_inferred_channels = "value" not in options and len(origin.channels) > 1
        reject_key_columns(
            table, rows, origin.time_columns, unused + (origin.channels if has_inferred_channels else [])
        )
    if is_mostly_repeats and origin.group is None and unused:
        raise table.source.error(
            "most times come twice or more. If the rows hold several series, name their --id; "
            "to average them, --ignore the other columns."
        )
    hint = " (if the rows hold several series, name their --id)" if origin.group is None else ""
    table.notes.append(f"rows that repeat a time, and are averaged: {repeats:,}{hint}")


def _require_values(rows: Rows, origin: _Origin, every_channel: bool) -> None:
    is_known = ~np.isnan(rows.values)
    empty = [name for name, known in zip(origin.channels, is_known.T) if every_channel and not known.any()]
    has_values = np.zeros(len(rows.names), bool)
    has_values[rows.groups[is_known.any(axis=1)]] = True
    empty += [rows.names[group] for group in np.flatnonzero(~has_values)]
    if empty:
        raise origin.table.source.error(f"the series {empty[0]!r} has no values. Remove it, or --ignore its column.")


def _value_columns(table: Table, options: Mapping[str, Any], others: list[str | None]) -> list[str]:
    if "value" in options:
        return [table.find(name) for name in listed(options["value"])]
    if fitted := options.get("layout", {}).get("series", {}).get("channels"):
        return [table.find(name) for name in fitted]

    ignored = [table.find(name) for name in listed(options.get("ignore"))]
    values = [name for name in table.names if name not in (*others, *ignored, *table.index)]
    if not values:
        raise table.source.error("it has no values beside the time column.")

    for name in values:
        first = next(filter(None, map(str, table.columns[name][:200].drop_null().to_pylist())), "")
        if table.type_of(name) in ("categorical", "date") and not (cells.is_missing(first) or cells.is_number(first)):
            cure = f"Name the values with --value, or leave it out with --ignore {name}."
            if table.type_of(name) == "date":
                cure += f" If it is the date of the timestamps, pass --time {name} --time {others[0]}."
            elif "id" not in options:
                cure += f" If it names the series, use --id {name}."
            raise table.source.error(f"column {name!r} holds no numbers, but cells such as {first[:40]!r}. {cure}")
    return values
