"""Converts columns to numbers, times, booleans or categories, by conventions that hold for the whole file."""

import contextlib
import copy
import functools
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from medoidkit.errors import require
from medoidkit.files.table import categories, cells, durations, numbers, times
from medoidkit.files.table.columns import (
    CellError,
    Column,
    encode_column,
    find_first_row,
    find_leading_zeros,
    format_column,
    is_string_column,
    map_columns,
    sample_texts,
)
from medoidkit.files.table.libraries import pa, pc, pd
from medoidkit.files.table.raw_table import RawTable
from medoidkit.files.table.schema import Schema, listed
from medoidkit.files.table.type_inference import infer_text_type
from medoidkit.items.frames import type_of

Values: TypeAlias = Any  # a NumPy or pandas array with one value for each row

TYPES = "numeric", "date", "duration", "boolean", "categorical"
_SAMPLE_SIZE = 300  # cells from which a column's type is inferred
_MAX_FOLDED_CATEGORIES = 1000  # a column with more holds names or codes, whose letter case may matter
_MAX_LISTED_CELLS = 20
_CHOICES = {"decimal": (".", ","), "dates": ("dmy", "mdy"), "durations": ("hm", "ms")}


class Converter:
    """Converts the columns of one table. `schema` starts as the saved one, and collects the inferred conventions."""

    def __init__(self, table: RawTable) -> None:
        for name, choices in _CHOICES.items():
            value = table.options.get(name)
            require(value in (None, *choices), f"{name} must be {choices[0]!r} or {choices[1]!r}, not {value!r}.")

        self.table = table
        self.types: dict[str, str] = {}
        self.saved = Schema.of(table.options)
        self.schema = replace(
            copy.deepcopy(self.saved), header=table.header is not None, delimiter=table.stored.delimiter
        )
        self.schema.decimal = table.options.get("decimal") or self.saved.decimal
        self.schema.dates = table.options.get("dates") or self.saved.dates
        self.user_markers = {str(marker).lower() for marker in listed(table.options.get("missing"))}
        self._add_text_markers(self.user_markers)

    def infer_type(self, name: str) -> str:
        column = self.table.columns[name]
        if pa.types.is_time(column.type) or pa.types.is_duration(column.type):
            return "duration"
        if not is_string_column(column):
            return type_of(column.drop_null()[:1].to_pandas(), None)

        sample = [cell for cell in sample_texts(column, _SAMPLE_SIZE) if cell.lower() not in self.user_markers]
        inferred = infer_text_type([cell for cell in sample if not cells.is_missing(cell)])
        if inferred == "numeric" and (self._has_typed_strings or find_leading_zeros(column) is not None):
            return "categorical"
        return inferred

    @property
    def _has_typed_strings(self) -> bool:
        """Parquet has a type for each column, so its strings are never numbers."""
        return self.table.stored.container == "parquet"

    def convert(self, requested: Mapping[str, str | None]) -> dict[str, Values]:
        """Numbers and times go first, because the missing markers that they use also apply to text."""
        columns = self.table.columns
        self.types |= zip(requested, map_columns(lambda name: requested[name] or self.infer_type(name), requested))
        text_names = [name for name in requested if self._needs_parsing(name)]

        converted = {name: self._convert_typed(name) for name in requested if name not in text_names}
        converted |= self.parse_numbers([name for name in text_names if self.types[name] == "numeric"])
        converted |= {name: self.parse_times(name).instants for name in text_names if self.types[name] == "date"}
        converted |= {name: self.parse_durations(name) for name in text_names if self.types[name] == "duration"}

        remaining = [name for name in text_names if name not in converted]
        for name, encoded in zip(
            remaining, map_columns(lambda name: encode_column(format_column(columns[name])), remaining)
        ):
            converted[name] = self._build_categories(name, *encoded)
        return {name: converted[name] for name in requested}

    def _needs_parsing(self, name: str) -> bool:
        """Whether a column is converted from its text. A workbook's categories are, whatever types their cells have."""
        column = self.table.columns[name]
        if self.types[name] == "date" and self.schema.reads_excel_serials and self.infer_type(name) == "numeric":
            return find_first_row(format_column(column), times.EXCEL_SERIAL, matches=False) is None or is_string_column(
                column
            )
        is_workbook_category = self.types[name] == "categorical" and self.table.stored.container == "excel"
        return is_string_column(column) or pa.types.is_nested(column.type) or is_workbook_category

    def _convert_typed(self, name: str) -> Values:
        column = self.table.columns[name]
        if pa.types.is_time(column.type) and self.types[name] != "categorical":
            return self.parse_durations(name)

        values = column.to_pandas()
        if self.user_markers:
            values = values.mask(values.astype(str).str.lower().str.removesuffix(".0").isin(self.user_markers))
        if self.types[name] == "categorical":
            return values.astype("category")
        if (self.schema.symbols or {}).get(name) == "%" and values.dropna().astype(bool).any():
            self._require_same_unit(name, "", "%")
        is_workbook_date = self.table.stored.container == "excel" and pa.types.is_date(column.type)
        return pd.to_datetime(values) if is_workbook_date else values

    def parse_numbers(self, names: list[str], *, infinite: bool = False) -> dict[str, np.ndarray]:
        """Parse string columns together, because one of them may show the decimal mark for all."""
        parsed = dict(zip(names, map_columns(self._parse_plain_numbers, names)))
        formatted = [name for name in names if parsed[name] is None]
        if formatted or self.table.options.get("decimal") == "," or self.table.stored.delimiter == ";":
            # "1.234" is a plain number, but means 1234 where the decimal mark is a comma.
            formatted = [
                name
                for name in names
                if name in formatted or find_first_row(self.table.columns[name], r"\.") is not None
            ]
            parsed |= self._parse_formatted_numbers(formatted, infinite)

        for name in names:
            if name not in formatted:
                self._record_unit(name, "", "")
            if self.user_markers:  # the marker -999 also matches the cell -999.0
                codes = pd.to_numeric(list(self.user_markers), errors="coerce")
                parsed[name] = np.where(np.isin(parsed[name], codes), np.nan, parsed[name])
            if not infinite and (is_infinite := np.isinf(parsed[name])).any():
                problem = "is not finite. Correct it, or pass it to --missing to treat it as a missing value"
                raise self.table.cell_error(name, is_infinite.argmax(), problem)
        return parsed

    def _parse_plain_numbers(self, name: str) -> Any:
        parsed = numbers.parse_plain_numbers(self.table.columns[name])
        return numbers.parse_plain_numbers(self._mask_missing(name)) if parsed is None else parsed

    def _parse_formatted_numbers(self, names: list[str], infinite: bool) -> dict[str, np.ndarray]:
        columns = {name: self._mask_missing(name) for name in names}
        if infinite:
            columns = {
                name: pc.replace_substring_regex(columns[name], r"(?i)^\+?inf(inity)?$", "1e999") for name in names
            }
        self._refuse_invalid_cells(dict(zip(names, map_columns(numbers.find_non_numbers, columns.values()))), "number")

        for name in names:
            with self._locate_errors(name):
                columns[name], unit, symbol = numbers.extract_amounts(columns[name])
            self._record_unit(name, unit, symbol)

        valid_marks = dict(zip(names, map_columns(numbers.find_valid_marks, columns.values())))
        user_mark = self.table.options.get("decimal")
        proven_marks = {marks[0] for marks in valid_marks.values() if len(marks) == 1}
        if user_mark is None and len(proven_marks) == 1:
            self.schema.decimal = proven_marks.pop()
        elif self.schema.decimal is None and self.table.stored.delimiter == ",":
            self.schema.decimal = "."

        parsed = {}
        for name in names:
            marks = [mark for mark in valid_marks[name] if user_mark in (None, mark)]
            with self._locate_errors(name):
                parsed[name] = numbers.parse_digits(columns[name], marks, self.schema.decimal)
        return parsed

    def _record_unit(self, name: str, unit: str, symbol: str) -> None:
        """Refuse a unit or symbol that differs from the saved one. Only a percent sign must not be omitted."""
        if unit:
            self._require_same_unit(name, unit, self.schema.units.setdefault(name, unit))
            self.table.add_note(f"column {name} is read as numbers, without its unit {unit!r}")
        if self.schema.symbols is None or name in self.schema.units:
            return

        if symbol and self.saved.types is None:
            self.schema.symbols[name] = symbol
        saved_symbol = self.schema.symbols.get(name, "")
        if (symbol and saved_symbol) or (symbol == "%") or (saved_symbol == "%" and self._has_nonzero_digit(name)):
            self._require_same_unit(name, symbol, saved_symbol)

    def _has_nonzero_digit(self, name: str) -> bool:
        return find_first_row(self._mask_missing(name), "[1-9]") is not None

    def _require_same_unit(self, name: str, unit: str, saved_unit: str) -> None:
        if unit != saved_unit:
            raise self.table.source.error(
                f"column {name!r} is in {unit or 'plain numbers'}, and was in {saved_unit or 'plain numbers'} in the "
                "rows that were read first. Convert it."
            )

    def parse_times(self, name: str) -> times.Times:
        column = self.table.columns[name]
        if pa.types.is_temporal(column.type):
            return times.convert_timestamps(column)

        dates = (self.table.columns[other] for other, column_type in self.types.items() if column_type == "date")
        orders = (times.infer_date_order(sample_texts(other, _SAMPLE_SIZE)) for other in dates)
        default_order = next(filter(None, orders), self.saved.dates)
        conventions = times.DateConventions(self.table.options.get("dates"), self.schema.first_year, default_order)

        column = self._mask_missing(name)
        with self._locate_errors(name):
            parsed = times.parse_times(column, conventions)
        self._refuse_invalid_cells(
            {name: np.flatnonzero(np.isnat(parsed.instants) & column.is_valid().to_numpy())}, "date"
        )

        self.schema.dates = conventions.order or self.schema.dates
        if first_year := None if self.saved.first_year else conventions.first_year:
            self.schema.first_year = first_year
            self.table.add_note(f"two-digit years are taken to lie from {first_year} to {first_year + 99}")
        return parsed

    def parse_durations(self, name: str) -> np.ndarray:
        column = self.table.columns[name]
        if pa.types.is_time(column.type):
            column = column.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.duration("us"))
        if not is_string_column(column):
            return column.to_numpy().astype("m8[us]")

        column = self._mask_missing(name)
        formats = self.schema.durations
        duration_format = self.table.options.get("durations") or ("hm" if formats is None else formats.get(name))
        with self._locate_errors(name):
            duration_format = duration_format or durations.infer_duration_format(column)
        if formats is not None and duration_format:
            formats[name] = duration_format
        if duration_format == "ms" and "durations" not in self.table.options:
            self.table.add_note(f"column {name} is read as minutes and seconds (else use --durations hm)")

        parsed = times.parse_unique(
            column, functools.partial(durations.parse_durations, duration_format=duration_format)
        )
        self._refuse_invalid_cells({name: np.flatnonzero(np.isnat(parsed) & column.is_valid().to_numpy())}, "time")
        return parsed

    def _build_categories(self, name: str, codes: np.ndarray, texts: list[str]) -> Values:
        markers = {*cells.UNAMBIGUOUS_MISSING_MARKERS, *self.schema.gaps}
        for text in {"NA", "Na", "na"}.intersection(texts):
            role = (
                "a missing value"
                if "na" in markers
                else f"text, as no column of numbers uses it (else --missing {text})"
            )
            self.table.add_note(f"in columns of text, {text!r} is {role}")

        if self.types[name] == "boolean" and (booleans := categories.build_booleans(codes, texts, markers)) is not None:
            return booleans

        self.types[name] = "categorical"
        if name in self.saved.spellings or (len(texts) <= _MAX_FOLDED_CATEGORIES and not self.saved.is_sampled):
            texts = self._merge_spellings(name, codes, texts)
        return categories.build_categorical(codes, texts, markers)

    def _merge_spellings(self, name: str, codes: np.ndarray, texts: list[str]) -> list[str]:
        if self.schema.normalizes_text and not self._has_typed_strings:
            texts = [text.strip() for text in texts]

        saved = self.saved.spellings.get(name, {})
        keys = list(map(cells.fold_case, texts))
        if self.saved.is_sampled:  # partitions must agree on a category that the sample lacks
            return [saved.get(key, key) for key in keys]

        spellings = self.schema.spellings[name] = categories.choose_spellings(codes, texts, saved)
        for text, key in zip(texts, keys):
            if text != spellings[key] and not cells.is_missing(text):
                self.table.add_note(f"in column {name}, letter case does not count: {text!r} is {spellings[key]!r}")
                break
        return [spellings[key] for key in keys]

    def _mask_missing(self, name: str) -> Column:
        """A column of numbers or times as text, with null for each missing marker."""
        column = format_column(self.table.columns[name])
        is_missing = pc.is_in(pc.utf8_lower(column), pa.array(sorted({*cells.MISSING_MARKERS, *self.user_markers})))
        if not pc.any(is_missing).as_py():
            return column
        if self.saved.types is None:
            self._add_text_markers({cell.lower() for cell in column.filter(is_missing).unique().to_pylist()})
        return pc.if_else(is_missing, None, column)

    def _add_text_markers(self, markers: set[str]) -> None:
        """Threads call this, so `gaps` is only ever appended to."""
        self.schema.gaps.extend(markers - cells.UNAMBIGUOUS_MISSING_MARKERS)

    def _refuse_invalid_cells(self, invalid_rows: Mapping[str, np.ndarray], noun: str) -> None:
        """Raise one error that locates the first invalid cell, and lists the unique ones of all columns."""
        invalid_cells = {
            name: format_column(self.table.columns[name].take(rows)).unique()[: _MAX_LISTED_CELLS + 1].to_pylist()
            for name, rows in invalid_rows.items()
            if len(rows)
        }
        if not invalid_cells:
            return

        listed_cells = [(name, cell[:80]) for name, texts in invalid_cells.items() for cell in texts]
        (name, _), *others = listed_cells[:_MAX_LISTED_CELLS]
        problem = f"is no {noun}, as the other cells are"
        if others:
            problem += ". Nor is " + ", ".join(f"{cell!r} in column {other!r}" for other, cell in others)
            problem += ", and more" * (len(listed_cells) > _MAX_LISTED_CELLS)

        markers = dict.fromkeys(cell for _, cell in listed_cells[:_MAX_LISTED_CELLS])
        problem += ". Correct the cells, or pass " + " ".join(f"--missing {shlex.quote(cell)}" for cell in markers)
        if self.table.accepts_types:
            problem += f", or --type {shlex.quote(name)}=categorical"
        raise self.table.cell_error(name, invalid_rows[name][0], problem)

    @contextlib.contextmanager
    def _locate_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            raise self.table.cell_error(name, error.row, error.problem) from None
