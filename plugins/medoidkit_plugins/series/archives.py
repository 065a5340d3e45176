"""The formats of the UCR and UEA archives: one series a line, with a class label."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from medoidkit.files.table import cells
from medoidkit.plugin import Dataset, Format, Source, atomically, joined, short_names
from medoidkit_plugins.series.layout import TimeFirst


class _SeriesLines(Format):
    rank = 65

    def dataset(self, series: list[np.ndarray], preamble: list[str], lines: list[str], remark: str) -> Dataset:
        lengths = [
            int(np.count_nonzero(~np.isnan(steps.reshape(len(steps), -1)[:, 0]))) if len(steps) else 0
            for steps in series
        ] or [0]
        span = f"{min(lengths)} to {max(lengths)}" if min(lengths) < max(lengths) else str(lengths[0])
        notes = [f"{len(series):,} series of {span} steps{remark}"]
        return Dataset(
            TimeFirst(series), list(map(str, range(len(series)))), None, "dtw", notes, source=(preamble, lines)
        )

    def read_several(self, sources: Sequence[Source], **options: Any) -> Dataset:
        parts = [self.read(source, **options) for source in sources]
        whole = joined(parts, short_names(sources))
        preamble = parts[0].source[0]
        lines = [line for part in parts for line in part.source[1]]
        return replace(self.dataset(whole.items, preamble, lines, ""), ids=whole.ids, files=whole.files)

    def write(self, dataset: Dataset, positions: np.ndarray, weights: np.ndarray, stem: Path) -> None:
        preamble, lines = dataset.source
        with atomically(stem.with_suffix(".ts" if self.name == "ts" else ".tsv")) as file:
            file.writelines(f"{line}\n" for line in [*preamble, *(lines[position] for position in positions)])


def _numbers(fields: list[str], source: Source, line: int) -> np.ndarray:
    try:
        return np.array(fields, float)
    except ValueError:
        fields = [field.strip(' "').replace(",", ".").replace("−", "-") for field in fields]
    for field in fields:
        if not cells.is_missing(field) and not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", field):
            raise source.error(f"{field[:40]!r} is no number. Mend it, or name another --format.", line)
    return np.array(["nan" if cells.is_missing(field) else field for field in fields], float)


def _fields(line: str) -> list[str]:
    return line.split(next((mark for mark in "\t;|," if mark in line), None))


def _is_label(field: str) -> bool:
    """Whether `field` is a word or an integer, which the older archive spells 1.0000000e+00."""
    try:
        return float(field.strip(' "').replace(",", ".")).is_integer()
    except ValueError:
        return True


def _is_number(field: str) -> bool:
    return cells.is_number(field.strip(' "'))


def _count_header_rows(rows: list[list[str]]) -> int:
    """Count the leading rows that have no number after the label, or a text label where all others are numeric."""
    title_count = next((index for index, row in enumerate(rows[:9]) if any(map(_is_number, row[1:]))), 0)
    has_numeric_label = [_is_number(row[0]) for row in rows[title_count:]]
    has_header = len(has_numeric_label) > 1 and not has_numeric_label[0] and all(has_numeric_label[1:])
    return title_count + has_header


def _reject_ambiguous_commas(rows: Mapping[int, list[str]], source: Source) -> None:
    """Raise if every comma in the values could be a thousands separator. `rows` maps line numbers to fields."""
    comma_fields = [(line, field) for line, row in rows.items() if "," in "".join(row) for field in row if "," in field]
    if comma_fields and all(re.fullmatch(r'[ "]*-?[1-9]\d{0,2},\d{3}[ "]*', field) for _, field in comma_fields):
        line, field = comma_fields[0]
        problem = f"the comma in {field!r} can be a decimal mark or a thousands separator."
        raise source.error(f"{problem} Save the numbers with a decimal point and no separator.", line)


class Ucr(_SeriesLines):
    name = "ucr"

    def claims(self, source: Source, options: Mapping[str, Any]) -> bool:
        if source.is_output and source.stem == "medoids":
            return bool(options.get("layout", {}).get("format") == self.name)

        named = source.stem.endswith(("_train", "_test")) and source.suffix in (".tsv", ".txt", "")
        if not named or options.keys() - {"metric", "layout"} or options.get("metric") == "precomputed":
            return False
        rows = [_fields(line) for line in source.head.split("\n")[:5] if line.strip()]
        numeric = [
            all(_is_number(field) or cells.is_missing(field) for field in row[1:9]) for row in rows if len(row) > 1
        ]
        # Another table may be named like this too: it has a header, text, or no class label to begin a row.
        if not numeric or not all(_is_label(row[0]) for row in rows):
            return False
        if re.search("_(TRAIN|TEST)", source.name):
            return numeric[0] or numeric[-1]

        # In a file of integers such as X_train.txt, nothing distinguishes a label from a feature.
        has_fractions = not all(_is_label(field) for row in rows for field in row[1:])
        is_saved_format = options.get("layout", {}).get("format") == self.name
        return numeric[0] and (has_fractions or is_saved_format or not _is_number(rows[-1][0]))

    def read(self, source: Source, **options: Any) -> Dataset:
        numbered_lines = enumerate(source.text.split("\n"), 1)
        rows = {number: _fields(line) for number, line in numbered_lines if line.strip("\t;|, ")}
        header_count = _count_header_rows(list(rows.values()))
        rows = dict(list(rows.items())[header_count:])
        _reject_ambiguous_commas(rows, source)

        series = []
        for number, fields in rows.items():
            if len(fields) < 2:
                raise source.error(f"the label {fields[0][:40]!r} has no values after it. Remove the line.", number)
            series.append(_numbers(fields[1:], source, number))
        widths = {len(steps) for steps in series[:-1]}
        if len(series) > 2 and len(widths) == 1 and len(series[-1]) < widths.pop() and not source.text.endswith("\n"):
            raise source.error("the last series is cut short. Get a whole copy.", source.text.count("\n") + 1)

        remark = "; the first column is a label, and is left out"
        if header_count:
            remark += f"; header lines skipped: {header_count}"
        return self.dataset(series, [], ["\t".join(fields) for fields in rows.values()], remark)


def _require_sorted_timestamps(line: str, source: Source, number: int) -> None:
    """Raise if the integer or ISO timestamps of a channel in `line` decrease."""
    for channel in line.split("):"):
        timestamps = re.findall(r"\(\s*(\d+|\d{4}-[^(),]*),", channel)
        keys = [int(timestamp) if timestamp.isdecimal() else timestamp for timestamp in timestamps]
        if len(set(map(type, keys))) == 1 and keys != sorted(keys):
            raise source.error("the timestamps of a channel are not in ascending order. Sort them.", number)


class Ts(_SeriesLines):
    name = "ts"

    def claims(self, source: Source, options: Mapping[str, Any]) -> bool:
        return source.suffix == ".ts" or bool(re.search(r"(?im)^@problemname ", source.head))

    def read(self, source: Source, **options: Any) -> Dataset:
        tags: dict[str, list[str]] = {}
        series = []
        preamble = []
        lines = []
        for number, line in enumerate(map(str.strip, source.text.split("\n")), 1):
            if line.startswith("@"):
                tag, *tags_values = line.lower().split()
                tags[tag] = tags_values
                preamble.append(line)
            elif line and line[0] not in "#%" and "@data" in tags:
                series.append(self._series(line, tags, source, number))
                lines.append(line)
        if "@data" not in tags:
            raise source.error("it has no @data line, as a .ts file must.")
        channels = series[0].shape[1] if series else 1
        remark = f" and {channels} channels" if channels > 1 else ""
        if self._labelled(tags):
            remark += "; labels are left out"
        return self.dataset(
            [steps[:, 0] if steps.shape[1] == 1 else steps for steps in series], preamble, lines, remark
        )

    def _labelled(self, tags: dict[str, list[str]]) -> bool:
        return any(tags.get(tag, [])[:1] == ["true"] for tag in ("@classlabel", "@targetlabel"))

    def _series(self, line: str, tags: dict[str, list[str]], source: Source, number: int) -> np.ndarray:
        if tags.get("@timestamps") == ["true"]:  # (time,value) pairs
            _require_sorted_timestamps(line, source, number)
            line = re.sub(r"\([^(),]*,([^(),]*)\)", r"\1", line)
        parts = line.split(":")[: -1 if self._labelled(tags) else None]
        channels = [_numbers(part.split(","), source, number) for part in parts]
        if len(set(map(len, channels))) != 1:
            raise source.error("the series is cut short, or its channels differ in length. Mend it.", number)
        return np.column_stack(channels)
