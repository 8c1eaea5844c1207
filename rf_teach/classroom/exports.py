"""The CSV gradebooks that Moodle and Canvas export: their students, columns and maximum grades."""

import csv
import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rf_teach.classroom.layouts import Platform
from rf_teach.language import format_list, tr

_BOM = "\ufeff"
_DELIMITERS = ",;\t:"
_CANVAS_ID_HEADERS = ("SIS User ID", "SIS Login ID", "Integration ID")
_CANVAS_ASSIGNMENT_SUFFIX = re.compile(r" \(\d+\)$")
_MOODLE_PARTICIPANT = re.compile(r"(\D+)(\d+)")  # "Participant 41", in any language.
_MOODLE_ITEM_SUFFIX = re.compile(r" ?[(（][^()（）]+[)）]$")  # " (Real)", in any language.
_MOODLE_NON_POINT_SUFFIXES = ("(Percentage)", "(Letter)", "(Feedback)")
_MOODLE_GROUP_HEADERS = ("Institution", "Department", "Group", "Groups", "Status", "Marker")
_UNIX_TIME = re.compile(r"\d{10}")


@dataclass(frozen=True, eq=False)
class StudentRow:
    """One student in an export. `cells` is the row in `CsvFile.rows`, not a copy."""

    cells: list[str]
    name: str
    identifiers: list[str]  # What a class list may hold: a student number, a login, an address.
    platform_id: str = ""  # The ID that the platform also writes in file names.
    is_locked: bool = False

    @property
    def ids(self) -> list[str]:
        """Each value that selects this row in `gradebook_ids`."""
        return [value for value in [self.platform_id, *self.identifiers] if value]


@dataclass
class CsvFile:
    """The cells of a CSV file, and the conventions with which to write them back."""

    rows: list[list[str]]
    delimiter: str
    line_terminator: str
    has_bom: bool

    def to_bytes(self) -> bytes:
        """Return the content of the file."""
        text = io.StringIO()
        text.write(_BOM if self.has_bom else "")
        writer = csv.writer(text, delimiter=self.delimiter, lineterminator=self.line_terminator)
        writer.writerows(self.rows)
        return text.getvalue().encode()


@dataclass
class GradebookExport:
    """An export, with the column that receives the scores."""

    file: CsvFile
    students: list[StudentRow]
    column_index: int
    max_grade_text: str = ""  # Empty if the export does not state it.
    platform: Platform | None = None  # Set if the rows have that platform's file-name IDs.


def read_export(path: str | os.PathLike, column: str | None) -> GradebookExport:
    """Read a Canvas gradebook, a Moodle grading worksheet or a Moodle gradebook.

    Raises ValueError if the file is none of these, or if `column` is needed to choose a column.
    """
    file = _read_csv(Path(path).expanduser())
    header, *rows = [row for row in file.rows if any(row)]
    if header[:2] == ["Student", "ID"] or header[:3] == ["LastName", "FirstName", "ID"]:
        return _parse_canvas_gradebook(file, header, rows, column)
    has_export_time = all(_UNIX_TIME.fullmatch(row[-1]) for row in rows)
    if has_export_time or any(name.endswith("(Real)") for name in header):
        return _parse_moodle_gradebook(file, header, rows, column)
    if all(_MOODLE_PARTICIPANT.fullmatch(row[0]) for row in rows):
        return _parse_moodle_worksheet(file, header, rows, column)
    raise _build_format_error(path)


def parse_grade(text: str) -> float | None:
    """Parse a number as a platform exports it: its last point or comma is the decimal mark."""
    if not re.fullmatch(r"\d[\d., \xa0\u202f']*", text.strip()):
        return None
    groups = re.split(r"[.,](?=\d*$)", text.strip())
    return float(".".join(re.sub(r"\D", "", group) for group in groups))


def _read_csv(path: Path) -> CsvFile:
    """Read `path` with the delimiter that gives the widest table of equally long rows."""
    try:
        text = path.read_bytes().decode()
    except UnicodeDecodeError:
        raise _build_format_error(path) from None
    candidates = []
    for delimiter in _DELIMITERS:
        lines = io.StringIO(text.removeprefix(_BOM), newline="")
        try:
            rows = list(csv.reader(lines, delimiter=delimiter, strict=True))
        except csv.Error:
            continue
        widths = [len(row) for row in rows if any(row)]
        if len(widths) > 1 and len(set(widths)) == 1 and widths[0] > 2:
            candidates.append((widths[0], delimiter, rows))
    if not candidates:
        raise _build_format_error(path)
    _, delimiter, rows = max(candidates)
    line_terminator = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    return CsvFile(rows, delimiter, line_terminator, text.startswith(_BOM))


def _build_format_error(path: str | os.PathLike) -> ValueError:
    message = tr(
        "gradebook must be a CSV file in UTF-8, as Moodle or Canvas exported it, with at least "
        "one student. {path} is not. Export it again, and do not save it from a spreadsheet.",
        path=path,
    )
    return ValueError(message)


def _parse_canvas_gradebook(
    file: CsvFile, header: list[str], rows: list[list[str]], column: str | None
) -> GradebookExport:
    id_index = header.index("ID")
    identifier_indexes = [header.index(name) for name in _CANVAS_ID_HEADERS if name in header]
    points_rows = [row for row in rows if row[0].strip() == "Points Possible"]
    points = points_rows[0] if points_rows else [""] * len(header)
    assignment_indexes = [
        index
        for index, name in enumerate(header)
        # An assignment has a maximum, or at least an ID. A total has "(read only)" as its maximum.
        if parse_grade(points[index]) is not None
        or (not points[index] and _CANVAS_ASSIGNMENT_SUFFIX.search(name))
    ]
    column_index = _select_column(header, assignment_indexes, column, _CANVAS_ASSIGNMENT_SUFFIX)
    students = [
        StudentRow(
            cells=row,
            name=", ".join(row[:id_index]),
            identifiers=[row[index] for index in identifier_indexes],
            platform_id=row[id_index],
            is_locked=row[column_index] in ("EX", "N/A"),  # Excused, or not assigned.
        )
        for row in rows
        if row[id_index]
    ]
    return GradebookExport(file, students, column_index, points[column_index], "Canvas")


def _parse_moodle_worksheet(
    file: CsvFile, header: list[str], rows: list[list[str]], column: str | None
) -> GradebookExport:
    # In every language, the grade is followed by a column that repeats the maximum grade.
    grade_indexes = [
        index
        for index in range(1, len(header) - 1)
        if parse_grade(rows[0][index + 1])
        and all(row[index + 1] == rows[0][index + 1] for row in rows)
        and all(not row[index] or parse_grade(row[index]) is not None for row in rows)
        and ("Grade" not in header or header[index] == "Grade")
    ]
    column_index = _select_column(header, grade_indexes, column)
    identifier_indexes = _find_identifier_columns(header, rows, range(2, column_index))
    is_anonymous = header[1] == "Status"
    students = []
    for row in rows:
        cells_by_header = dict(zip(header, row, strict=True))
        student = StudentRow(
            cells=row,
            name="" if is_anonymous else row[1],
            identifiers=[row[index] for index in identifier_indexes],
            platform_id=re.sub(r"\D", "", row[0]),
            is_locked=cells_by_header.get("Grade can be changed") == "No",
        )
        students.append(student)
    return GradebookExport(file, students, column_index, rows[0][column_index + 1], "Moodle")


def _parse_moodle_gradebook(
    file: CsvFile, header: list[str], rows: list[list[str]], column: str | None
) -> GradebookExport:
    item_indexes = [index for index, name in enumerate(header) if _MOODLE_ITEM_SUFFIX.search(name)]
    grade_indexes = [
        index
        for index in item_indexes
        if not header[index].endswith(_MOODLE_NON_POINT_SUFFIXES)
        and not header[index].startswith("Course total")
    ]
    column_index = _select_column(header, grade_indexes, column, _MOODLE_ITEM_SUFFIX)
    identifier_indexes = _find_identifier_columns(header, rows, range(2, item_indexes[0]))
    students = [
        StudentRow(row, " ".join(row[:2]), [row[index] for index in identifier_indexes])
        for row in rows
    ]
    return GradebookExport(file, students, column_index)


def _find_identifier_columns(header: list[str], rows: list[list[str]], indexes: range) -> list[int]:
    """Return those of `indexes` whose column never has the same value for two students."""
    identifier_indexes = []
    for index in indexes:
        values = [row[index] for row in rows if row[index]]
        if len(values) == len(set(values)) and header[index] not in _MOODLE_GROUP_HEADERS:
            identifier_indexes.append(index)
    return identifier_indexes


def _select_column(
    header: list[str],
    indexes: Sequence[int],
    column: str | None,
    suffix: re.Pattern[str] | None = None,
) -> int:
    """Return the one of `indexes` that `column` names, with or without the header's `suffix`."""
    if not indexes:
        message = tr(
            "gradebook has no column for a grade in points. Create the assignment with a grade in "
            "points, and export it again."
        )
        raise ValueError(message)
    matches = [
        index
        for index in indexes
        if column in (None, header[index]) or (suffix and column == suffix.sub("", header[index]))
    ]
    if len(matches) == 1:
        return matches[0]
    options = [f"gradebook_column={header[index]!r}" for index in matches or indexes]
    message = tr(
        "Which column of gradebook is this homework? gradebook_column={column!r} does not select "
        "exactly one. Pass one of: {options}.",
        column=column,
        options=format_list(options),
    )
    raise ValueError(message)
