"""Fill the scores into a platform's exported gradebook, and change no other cell."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from rf_teach.classroom.assignments import SubmittedAssignment
from rf_teach.classroom.exports import GradebookExport, StudentRow, parse_grade
from rf_teach.classroom.roster import NameIndex, format_student
from rf_teach.data.arguments import check_parameter, is_number
from rf_teach.language import format_list, tr

GRADE_DECIMALS = 2  # As both platforms display a grade.

type GradebookIds = Mapping[str | int, str | int | None]


def resolve_max_grade(export: GradebookExport, max_grade: float | None) -> float:
    """Return the grade for a perfect score: the one that `export` states, or else `max_grade`."""
    stated_max_grade = parse_grade(export.max_grade_text)
    if max_grade is not None:
        is_valid = is_number(max_grade) and 0 < max_grade < math.inf
        check_parameter("max_grade", max_grade, is_valid, tr("a positive number, or None"))
    if stated_max_grade:
        is_consistent = max_grade in (None, stated_max_grade)
        allowed = tr("None or {maximum:g}, which gradebook states", maximum=stated_max_grade)
        check_parameter("max_grade", max_grade, is_consistent, allowed)
        return stated_max_grade
    if max_grade is None:
        message = tr(
            "gradebook states no maximum grade for this column. Pass the assignment's maximum, "
            "such as max_grade=100."
        )
        raise ValueError(message)
    return max_grade


def fill_scores(
    export: GradebookExport,
    assignments: Mapping[str, SubmittedAssignment],
    max_grade: float,
    gradebook_ids: GradebookIds,
) -> None:
    """Write each score into `export`. Add a problem for each that is left out or replaces one.

    Raises ValueError, before changing anything, if a score could go to more than one row.
    """
    selected_rows = _find_selected_rows(export, assignments, gradebook_ids)
    rows = _match_rows(export, assignments, selected_rows)
    decimal_mark = "," if "," in export.max_grade_text[-3:] else "."
    for student, row in rows.items():
        assignment = assignments[student]
        attempt = assignment.select_attempt()
        assert attempt is not None
        if row is None:
            problem = tr(
                "The score is not in the upload: no row of gradebook is matched to this student."
            )
        elif not any(grade.status in ("right", "wrong") for grade in attempt.results.grades):
            problem = tr("The score is not in the upload, because no answer could be read.")
        elif row.is_locked:
            problem = tr(
                "The score is not in the upload: gradebook has this grade as locked, excused or "
                "not available."
            )
        else:
            fraction = attempt.results.score / len(assignment.homework.questions)
            text = f"{fraction * max_grade:.{GRADE_DECIMALS}f}"
            problem = _write_grade(row, export.column_index, text.replace(".", decimal_mark))
        if problem:
            assignment.problems.append(problem)


def _write_grade(row: StudentRow, column_index: int, grade: str) -> str:
    """Set the cell. Return a problem if it held another grade, otherwise an empty string."""
    previous_grade = row.cells[column_index]
    row.cells[column_index] = grade
    if previous_grade in ("", "-") or parse_grade(previous_grade) == parse_grade(grade):
        return ""
    return tr("The upload replaces the grade {old} with {new}.", old=previous_grade, new=grade)


def _find_selected_rows(
    export: GradebookExport,
    assignments: Mapping[str, SubmittedAssignment],
    gradebook_ids: GradebookIds,
) -> dict[str, list[StudentRow]]:
    """Validate `gradebook_ids`, and return the row, or no row, that it gives each student."""
    is_mapping = isinstance(gradebook_ids, Mapping)
    check_parameter("gradebook_ids", gradebook_ids, is_mapping, tr("a dict from student to ID"))
    selected_rows: dict[str, list[StudentRow]] = {}
    for name, value in gradebook_ids.items():
        student = format_student(name)
        subject = tr("each key of gradebook_ids")
        check_parameter(subject, name, student in assignments, tr("a student in the key"))
        selected_rows[student] = []
        if value is not None:
            row_id = format_student(value)
            rows = [row for row in export.students if row.platform_id == row_id]
            rows = rows or [row for row in export.students if row_id in row.identifiers]
            allowed = tr("the ID of exactly one row of gradebook, or None")
            check_parameter(f"gradebook_ids[{name!r}]", value, len(rows) == 1, allowed)
            selected_rows[student] = rows
    return selected_rows


def _match_rows(
    export: GradebookExport,
    assignments: Mapping[str, SubmittedAssignment],
    selected_rows: Mapping[str, list[StudentRow]],
) -> dict[str, StudentRow | None]:
    """Return the row, if any, of each student who has a score."""
    matcher = _RowMatcher(export, list(assignments))
    candidates = {}
    ambiguous = {}
    for student, assignment in assignments.items():
        if not assignment.attempts:
            continue
        if student in selected_rows:
            candidates[student] = selected_rows[student]
            continue
        candidates[student], is_certain = matcher.find_rows(assignment)
        if not is_certain:
            ambiguous[student] = candidates[student]

    students_by_row = defaultdict(list)
    for student, rows in candidates.items():
        if rows and student not in ambiguous:
            students_by_row[rows[0]].append(student)
    for students in students_by_row.values():
        if len(students) > 1:
            ambiguous |= {student: candidates[student] for student in students}
    if ambiguous:
        raise ValueError(_format_ambiguity_error(ambiguous))
    return {student: rows[0] if rows else None for student, rows in candidates.items()}


class _RowMatcher:
    """Compares two sources: the platform's ID in a file's name, and the class list's name."""

    def __init__(self, export: GradebookExport, students: Sequence[str]) -> None:
        self._platform = export.platform
        self._rows_by_id = {row.platform_id: row for row in export.students}
        self._rows_by_student: dict[str, list[StudentRow]] = defaultdict(list)
        name_index = NameIndex(students)
        self._students_by_row = {row: _match_students(row, name_index) for row in export.students}
        for row, row_students in self._students_by_row.items():
            for student in row_students:
                self._rows_by_student[student].append(row)

    def find_rows(self, assignment: SubmittedAssignment) -> tuple[list[StudentRow], bool]:
        """Return the rows that may be the student's, and whether that result is certain."""
        named_rows = self._rows_by_student[assignment.student]
        entry = assignment.get_platform_entry()
        # Canvas's anonymous IDs are not in its gradebook.
        if entry and entry.platform == self._platform and entry.sender_id.isdecimal():
            sender_row = self._rows_by_id.get(entry.sender_id)
            if sender_row is None:  # The export is of another group, or of another assignment.
                return [], True
            row_students = self._students_by_row[sender_row]
            if assignment.student in row_students or not (row_students or named_rows):
                return [sender_row], True
            return [sender_row, *named_rows], False
        row_students = {name for row in named_rows for name in self._students_by_row[row]}
        return named_rows, len(named_rows) <= 1 and len(row_students) <= 1


def _match_students(row: StudentRow, name_index: NameIndex) -> set[str]:
    """Return the students whom `row` may denote. Its name and its identifiers narrow each other."""
    surname, _, given_name = row.name.partition(", ")
    # Canvas writes "Lee, Ann".
    by_name = set(name_index.match_name(f"{given_name} {surname}".strip()))
    by_identifier = {name for value in row.identifiers for name in name_index.match_name(value)}
    return by_name & by_identifier or by_name | by_identifier


def _format_ambiguity_error(ambiguous: Mapping[str, Sequence[StudentRow]]) -> str:
    lines = [
        tr(
            "The row of gradebook is ambiguous for these students, so nothing was saved. Choose "
            "one option for each, in one dict. None leaves the score out of the upload."
        )
    ]
    for student, rows in ambiguous.items():
        for row in rows:
            if row.ids:
                description = format_list([row.name, *row.ids[1:]])
                lines.append(f"gradebook_ids={{{student!r}: {row.ids[0]!r}}} ({description})")
        lines.append(f"gradebook_ids={{{student!r}: None}}")
    return "\n".join(lines)
