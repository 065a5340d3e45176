"""Reads a sheet of an Excel or OpenDocument workbook."""

import contextlib
import functools
import io
import zipfile
from collections.abc import Mapping
from typing import Any, TypeAlias

from medoidkit.errors import unknown
from medoidkit.files.source import Source
from medoidkit.files.table.columns import format_cell
from medoidkit.files.table.footer import count_footer_rows
from medoidkit.files.table.layout import Layout, LayoutHints, find_layout
from medoidkit.files.table.raw_table import find_used_columns, make_column_names
from medoidkit.files.table.rows import BODY_ROWS, HEAD_ROWS, TAIL_ROWS, Row, pad_row
from medoidkit.files.table.stored_rows import StoredRows
from medoidkit.files.table.table import Table
from medoidkit.files.table.typed_cells import build_column

Sheet: TypeAlias = Any  # python_calamine.CalamineSheet, whose empty cells are ""

_MAX_EXACT_INTEGER = 2**53


def read_workbook(source: Source, options: Mapping[str, Any], hints: LayoutHints) -> Table:
    has_merged_cells = True
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        source.require_unpackable(sum(member.file_size for member in archive.infolist()))
        has_merged_cells = not {"content.xml", "xl/workbook.bin"} & set(archive.namelist())  # .ods, .xlsb

    sheet, sheet_notes = _open_sheet(source, None if source.is_output else options.get("sheet"), has_merged_cells)
    rows = sheet.to_python()

    layout = find_layout(source, _format_rows(rows[:HEAD_ROWS]), hints)
    end = len(rows)
    if not hints.is_bare:
        body = [pad_row(row, layout.width) for row in _format_rows(rows[layout.first_row :][:BODY_ROWS])]
        end -= count_footer_rows(_format_rows(rows[layout.first_row :][-TAIL_ROWS:]), body, layout.notes)
    if rows and has_merged_cells:
        _fill_merged_cells(sheet, rows, layout)

    records = {index: list(map(_normalize_cell, rows[index])) for index in range(layout.first_row, end)}
    records = {index: row for index, row in records.items() if any(cell is not None for cell in row)}
    columns = list(zip(*records.values()))
    used = find_used_columns([any(cell is not None for cell in column) for column in columns], layout.header)
    header = layout.header and [pad_row(layout.header, len(rows[0]))[index] for index in used]
    indices = dict(zip(make_column_names(header, len(used)), used))

    named = {name: build_column(columns[index]) for name, index in indices.items()} if records else {}
    stored = StoredRows("excel", [{name: row[index] for name, index in indices.items()} for row in records.values()])
    lines = [sheet.start[0] + index + 1 for index in records]
    return Table(source, named, header, stored, functools.partial(iter, lines), [*layout.notes, *sheet_notes], options)


def _open_sheet(source: Source, name: str | None, has_merged_cells: bool) -> tuple[Sheet, list[str]]:
    """The named sheet, or else the largest visible one; and notes on the choice."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        if name is not None and name not in workbook.sheet_names:
            raise source.error(unknown("sheet", name, workbook.sheet_names))

        worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        visible = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
        names = [name] if name else visible or workbook.sheet_names
        sheets = [workbook.get_sheet_by_name(sheet_name, load_merged_cells=has_merged_cells) for sheet_name in names]
    except CalamineError as error:
        raise source.error(f"it is no valid workbook ({error}). Save it again, or as CSV.") from None

    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    notes = [f"the largest of {len(sheets)} sheets, {largest.name!r} (else use --sheet)"]
    return largest, notes if len(sheets) > 1 else []


def _format_rows(rows: list[list[Any]]) -> list[Row]:
    return [[format_cell(cell).strip() for cell in row] for row in rows]


def _normalize_cell(cell: object) -> object:
    """Trim text, make empty cells None, and restore integers, which a sheet stores as floats."""
    if isinstance(cell, str):
        return cell.strip() or None
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) <= _MAX_EXACT_INTEGER else cell


def _fill_merged_cells(sheet: Sheet, rows: list[list[Any]], layout: Layout) -> None:
    """Copy the first cell of each merged range to the others, in `rows` and in the header."""
    for (first_row, first_column), (last_row, last_column) in sheet.merged_cell_ranges or ():
        top, left = sheet.start
        row_indices = range(first_row - top, min(last_row - top + 1, len(rows)))
        column_indices = range(first_column - left, min(last_column - left + 1, len(rows[0])))
        for row in row_indices if min(row_indices.start, column_indices.start) >= 0 else ():
            for column in column_indices:
                rows[row][column] = rows[row_indices[0]][column_indices[0]]
                if layout.header and row == layout.header_row and column < layout.width:
                    layout.header[column] = format_cell(rows[row][column]).strip()
