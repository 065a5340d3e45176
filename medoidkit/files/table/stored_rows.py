"""A table's rows as its file stores them, so that medoids are written back in the same format and types."""

import datetime
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from medoidkit.files.table.libraries import pa
from medoidkit.files.writing import atomically, write_csv

_EXCEL_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


@dataclass(frozen=True, eq=False)
class StoredRows:
    """`rows` is a list of dicts for the containers "excel" and "jsonl", and an Arrow table for the others."""

    container: str
    rows: Any
    delimiter: str | None = None

    def take(self, indices: np.ndarray) -> "StoredRows":
        if isinstance(self.rows, list):
            return replace(self, rows=[self.rows[index] for index in indices])
        return replace(self, rows=self.rows.take(indices))

    def replace_rows(self, columns: Mapping[str, Any]) -> "StoredRows":
        """The rows of these Arrow columns, stored for the same container."""
        rows = pa.table(columns)
        return replace(self, rows=rows.to_pylist() if isinstance(self.rows, list) else rows)

    def concatenate(self, others: Sequence["StoredRows"]) -> "StoredRows":
        """These rows, followed by those of `others`."""
        if isinstance(self.rows, list):
            return replace(self, rows=[row for part in (self, *others) for row in part.rows])
        return replace(self, rows=pa.concat_tables([part.rows for part in (self, *others)]))

    def write(self, header: list[str] | None, stem: Path) -> None:
        """Write the rows to `stem` plus the container's suffix."""
        if self.container == "excel":
            _write_workbook(self.rows, header, stem.with_suffix(".xlsx"))
        elif self.container == "jsonl":
            with atomically(stem.with_suffix(".jsonl")) as file:
                file.writelines(json.dumps(record, ensure_ascii=False, default=str) + "\n" for record in self.rows)
        elif self.container == "parquet":
            from pyarrow import parquet

            with atomically(stem.with_suffix(".parquet"), "wb") as file:
                parquet.write_table(self.rows, file)
        else:
            with atomically(stem.with_suffix(".tsv" if self.delimiter == "\t" else ".csv")) as file:
                write_csv(file, header, self.rows.to_pydict().values(), self.delimiter or ",")


def _write_workbook(records: list[dict[str, Any]], header: list[str] | None, path: Path) -> None:
    import xlsxwriter

    rows = [list(record.values()) for record in records]
    with atomically(path, "wb") as file, xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("medoids")
        formats = {cell_type: workbook.add_format({"num_format": code}) for cell_type, code in _EXCEL_FORMATS.items()}
        for row_index, row in enumerate([header, *rows] if header else rows):
            for column_index, cell in enumerate(row):
                write = sheet.write_string if isinstance(cell, str) else sheet.write  # text is no formula or link
                write(row_index, column_index, cell, formats.get(type(cell)))
        sheet.autofit()
