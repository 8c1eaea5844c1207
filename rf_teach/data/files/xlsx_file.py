"""Read the cells of one sheet of an xlsx workbook."""

import io
import re
import zipfile
import zlib

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum
from xlsxwriter.utility import xl_cell_to_rowcol

from rf_teach.data.files.header import find_header, scan_rows
from rf_teach.data.files.messages import FileNote, FileRefusal
from rf_teach.data.files.options import ReadOptions
from rf_teach.data.files.raw_table import RawTable, check_table_size
from rf_teach.language import tr

MAX_SHEET_CELLS = 20_000_000
FILLED_CELL = re.compile(rb"""c\s[^<>]*?\br=["']([A-Z]{1,3})(\d+)["'][^<>]*>(?<!/>)(?!</)""")


def read_xlsx(
    data: bytes,
    sheet: str | int | None,
    max_bytes: int,
    options: ReadOptions,
    notes: list[FileNote],
) -> RawTable:
    """Return the cells of `sheet`, from a workbook that decompresses to at most `max_bytes`."""
    try:
        _check_archive_size(zipfile.ZipFile(io.BytesIO(data)), max_bytes)
        worksheet = _select_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), sheet, notes)
        rows = worksheet.to_python(skip_empty_area=False)
    except zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, CalamineError:
        text = tr("This is a damaged workbook, or another kind of zip file. Save it again as xlsx.")
        raise FileRefusal(text) from None
    for (top, left), (bottom, _) in worksheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:  # a merged cell applies to every row that it spans
            row[left : left + 1] = rows[top][left : left + 1]
    head, widths = scan_rows(iter(rows), options)
    check_table_size(len(widths), widths.max())
    header = find_header(head, options, notes)
    row_numbers = header.select_data_rows(widths, options)
    cells = np.array([rows[number - 1] for number in row_numbers], dtype=object)
    return RawTable(header, list(cells.T), row_numbers, widths[row_numbers])


def _check_archive_size(archive: zipfile.ZipFile, max_bytes: int) -> None:
    """Check before parsing: calamine allocates the rectangle up to the most distant cell."""
    archive.getinfo("xl/workbook.xml")  # raises KeyError for other zip files
    if (size := sum(member.file_size for member in archive.infolist())) > max_bytes:
        text = tr("The workbook unpacks to {size:,.0f} MB; the limit is {limit:g}. Save it as CSV.")
        raise FileRefusal(text.format(size=size / 1e6, limit=max_bytes / 1e6))
    for member in archive.infolist():
        with archive.open(member) as file:
            cells = FILLED_CELL.finditer(file.read(member.file_size))
            last_rows = {cell[1]: cell[2] for cell in cells}  # cells are stored in row order
        letters = max(last_rows, key=lambda letters: (len(letters), letters), default=b"A")
        corner = letters.decode() + str(max(map(int, last_rows.values()), default=1))
        row, column = xl_cell_to_rowcol(corner)
        if (row + 1) * (column + 1) > MAX_SHEET_CELLS:
            text = tr("A sheet reaches {corner}, past {limit:,} cells. Delete any stray cells.")
            raise FileRefusal(text.format(corner=corner, limit=MAX_SHEET_CELLS))


def _select_sheet(
    workbook: CalamineWorkbook, sheet: str | int | None, notes: list[FileNote]
) -> CalamineSheet:
    """Return the sheet that `sheet` names, or else the first visible one that holds a table."""
    names = workbook.sheet_names
    if sheet is None:
        metadata = workbook.sheets_metadata
        candidates = [each.name for each in metadata if each.visible == SheetVisibleEnum.Visible]
    else:
        candidates = [name for index, name in enumerate(names) if sheet in (name, index)]
        if not candidates:
            text = tr("There is no sheet {sheet!r}, only {names}.", sheet=sheet, names=names)
            raise FileRefusal(text, "sheet", *names)
    sheets = [
        workbook.get_sheet_by_name(name, load_merged_cells=True) for name in candidates or names
    ]
    tables = [each for each in sheets if each.height > 1 and each.width > 1]
    first, *others = tables or sheets[:1]
    if other_names := [each.name for each in others]:
        text = tr("Read the sheet {first!r}. There are also {others}.")
        text = text.format(first=first.name, others=other_names)
        notes.append(FileNote(text, "sheet", *other_names))
    return first
