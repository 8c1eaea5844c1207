"""Assign each submitted file to a student, and choose the file that counts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from rf_teach import language
from rf_teach.classroom.answers import extract_answers
from rf_teach.classroom.key import HomeworkKey, StudentAssignment
from rf_teach.classroom.layouts import PlatformEntry, Timestamp
from rf_teach.classroom.scoring import GradingResults, grade_submission
from rf_teach.classroom.senders import Sender, identify_senders
from rf_teach.classroom.submissions import SubmittedFile, has_notebook_name
from rf_teach.language import format_list, tr

_HOMEWORK_CODE = re.compile(r"rf-teach-[0-9a-f]{16}")
_MAX_LISTED_FILES = 5


class ParsedFile(NamedTuple):
    """What grading needs from a file. `problem` says why it cannot be graded."""

    path: str
    modified_at: Timestamp
    answers: dict[str, list[str]]
    codes: list[str]
    problem: str
    may_be_homework: bool  # A platform adds receipts, and students add scans and lessons.


class UnmatchedFile(NamedTuple):
    """A file that is attributed to no student, and gets its own row in the gradebook."""

    path: str
    problem: str


@dataclass
class Attempt:
    """One graded file. It is disputed if its sender may not be the owner of its code."""

    results: GradingResults
    sender: Sender
    modified_at: Timestamp
    is_disputed: bool = False

    @cached_property
    def answers(self) -> set[tuple[str, str]]:
        """The variable name and the typed text of each answered field."""
        grades = self.results.grades
        return {(grade.variable_name, grade.typed_text) for grade in grades if grade.typed_text}

    @property
    def submitted_at(self) -> Timestamp:
        """The platform's date if the path has one, since a download may reset the file's."""
        entry = self.sender.entry
        return entry.submitted_at if entry and entry.submitted_at else self.modified_at


@dataclass
class SubmittedAssignment:
    """Everything that was submitted for one student."""

    key: HomeworkKey
    homework: StudentAssignment
    attempts: list[Attempt] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    other_file_problems: list[str] = field(default_factory=list)  # Shown only without an attempt.

    @property
    def student(self) -> str:
        return self.homework.student

    def select_attempt(self) -> Attempt | None:
        """Return the attempt that counts: the latest, or the best of those with the same date."""
        # Neither an untouched copy nor a classmate's changes displace a student's own work.
        attempts = [attempt for attempt in self.attempts if attempt.answers] or self.attempts
        attempts = [attempt for attempt in attempts if not attempt.is_disputed] or attempts
        # A draft only repeats some answers of another file, whatever its date.
        answer_sets = {frozenset(attempt.answers) for attempt in attempts}
        finals = [
            attempt
            for attempt in attempts
            if not any(attempt.answers < answers for answers in answer_sets)
        ]
        return max(
            finals,
            key=lambda attempt: (attempt.submitted_at, attempt.modified_at, attempt.results.score),
            default=None,
        )

    def get_platform_entry(self) -> PlatformEntry | None:
        """Return the platform's name for the attempt that counts, unless that is disputed."""
        attempt = self.select_attempt()
        return attempt.sender.entry if attempt and not attempt.is_disputed else None

    @contextmanager
    def use_student_language(self) -> Iterator[None]:
        """Use the homework's language in the block, which builds the student's feedback."""
        teacher_language = language.current
        language.set_language(self.key.language or teacher_language)
        try:
            yield
        finally:
            language.set_language(teacher_language)


def parse_file(file: SubmittedFile) -> ParsedFile:
    """Extract the typed answers and the homework codes, even from a damaged notebook."""
    answers = {}
    problem = ""
    try:
        notebook = file.parse_notebook()
    except ValueError as error:
        problem = str(error)
        text = file.content.decode("latin-1")
    else:
        sources = [cell.source for cell in notebook.cells]
        answers = extract_answers(sources)
        text = str([notebook.metadata, *sources])
    codes = list(dict.fromkeys(_HOMEWORK_CODE.findall(text)))
    is_damaged_notebook = bool(problem) and has_notebook_name(file.path)
    may_be_homework = bool(codes or answers or file.problem or is_damaged_notebook)
    return ParsedFile(file.path, file.modified_at, answers, codes, problem, may_be_homework)


def assign_files(
    files: Sequence[ParsedFile], assignments: Mapping[str, SubmittedAssignment]
) -> list[UnmatchedFile]:
    """Grade each file into `assignments`, by student. Return the files that need their own row."""
    senders = identify_senders((file.path for file in files), list(assignments))
    assigner = _Assigner(assignments, files, senders)
    for file in files:
        assigner.assign_file(file, senders[file.path])
    for assignment in assignments.values():
        assigner.report_shared_copy(assignment)
    return assigner.unmatched_files


class _Assigner:
    """Attributes files by two sources: the homework code in each file, and its sender."""

    def __init__(
        self,
        assignments: Mapping[str, SubmittedAssignment],
        files: Sequence[ParsedFile],
        senders: Mapping[str, Sender],
    ) -> None:
        self.assignments = assignments
        self.unmatched_files: list[UnmatchedFile] = []
        self._students_by_code = {
            assignment.homework.code: student for student, assignment in assignments.items()
        }
        self._owners_by_sender: dict[Sender, set[str]] = defaultdict(set)
        for file in files:
            if not senders[file.path].is_loose_file:
                self._owners_by_sender[senders[file.path]].update(self._get_owners(file)[:1])
        entries = (sender.entry for sender in senders.values() if sender.entry)
        self._download_indexes = {
            f"{entry.directory}/index.html".lstrip("/")
            for entry in entries
            if entry.platform == "Brightspace"
        }

    def _get_owners(self, file: ParsedFile) -> list[str]:
        """Return the students whose code is in `file`, the one in its metadata first."""
        return list(filter(None, map(self._students_by_code.get, file.codes)))

    def assign_file(self, file: ParsedFile, sender: Sender) -> None:
        """Grade `file` and add the attempt to its owner's assignment, or report why not."""
        if file.path in self._download_indexes:
            return
        owners = self._get_owners(file)
        if problem := _describe_ungradable(file, owners, sender):
            self._report_ungraded(file, sender, problem)
            return
        assignment = self.assignments[(owners or sender.candidates)[0]]
        if not owners:
            message = tr("{file} has lost its code, and was matched by its name.", file=file.path)
            assignment.problems.append(message)
        with assignment.use_student_language():
            results = grade_submission(file.path, assignment.homework, file.answers)
        attempt = Attempt(results, sender, file.modified_at)
        assignment.attempts.append(attempt)

        others = owners[1:]
        if assignment.student not in sender.candidates:
            others += sender.candidates
        for other in dict.fromkeys(others):
            message = tr(
                "{file} is the copy of {owner}, but also names {other}. Check who handed it in.",
                file=file.path,
                owner=assignment.student,
                other=other,
            )
            assignment.problems.append(message)
            self.assignments[other].problems.append(message)
            attempt.is_disputed = True

    def _report_ungraded(self, file: ParsedFile, sender: Sender, problem: str) -> None:
        """Report `problem` to the file's owner and its sender, or else in a row of its own."""
        owners = self._get_owners(file)
        students = set(owners) if len(owners) == 1 else set()
        if sender.student:
            students.add(sender.student)
        elif not students and len(self._owners_by_sender[sender]) == 1:
            students = self._owners_by_sender[sender]  # The sender's other file has a code.
        message = tr("{file} was not marked. {why}", file=file.path, why=problem)
        if not students:
            self.unmatched_files.append(UnmatchedFile(file.path, problem))
            message = tr("{file} may be this student's. {why}", file=file.path, why=problem)
        for student in students or sender.candidates:
            assignment = self.assignments[student]
            if file.may_be_homework and students:
                assignment.problems.append(message)
            else:
                assignment.other_file_problems.append(message)

    def report_shared_copy(self, assignment: SubmittedAssignment) -> None:
        """Report senders whom the class list does not identify, if their files contradict."""
        attempts = [
            attempt
            for attempt in assignment.attempts
            if not attempt.is_disputed and not attempt.sender.is_loose_file
        ]
        unidentified = [attempt for attempt in attempts if attempt.sender.student is None]
        for attempt in unidentified:
            sender = attempt.sender
            other_owners = self._owners_by_sender[sender] - {assignment.student}
            conflicting_attempts = [other for other in attempts if other.sender != sender]
            if conflicting_attempts:
                self._report_conflict(assignment, attempt, conflicting_attempts, other_owners)
            elif other_owners and sender.entry and not self._has_one_unshared_copy(sender):
                attempt.is_disputed = True
                message = tr(
                    "The sender of {file} also sent the copy of {others}. Check who handed it in.",
                    file=attempt.results.path,
                    others=format_list(sorted(other_owners), _MAX_LISTED_FILES),
                )
                assignment.problems.append(message)

    def _has_one_unshared_copy(self, sender: Sender) -> bool:
        """Whether just one of the copies from `sender` came from no other sender: their own."""
        unshared_owners = [
            owner
            for owner in self._owners_by_sender[sender]
            if all(attempt.sender == sender for attempt in self.assignments[owner].attempts)
        ]
        return len(unshared_owners) == 1

    def _report_conflict(
        self,
        assignment: SubmittedAssignment,
        attempt: Attempt,
        conflicting_attempts: Sequence[Attempt],
        other_owners: set[str],
    ) -> None:
        """Report that the copy in `attempt` also came from the senders of `rivals`."""
        paths = sorted(each.results.path for each in [attempt, *conflicting_attempts])
        message = tr(
            "The copy of {owner} came from more than one sender: {files}. Check who handed it in.",
            owner=assignment.student,
            files=format_list(paths, _MAX_LISTED_FILES),
        )
        assignment.problems.append(message)
        # A sender who has sent another student's copy as well is taken to be that student.
        is_only_possible_owner = not other_owners and all(
            other.sender.student is None and len(self._owners_by_sender[other.sender]) > 1
            for other in conflicting_attempts
        )
        attempt.is_disputed = not is_only_possible_owner
        if len(other_owners) == 1:
            self.assignments[min(other_owners)].problems.append(message)
        elif attempt.is_disputed:
            self.unmatched_files.append(UnmatchedFile(attempt.results.path, message))


def _describe_ungradable(file: ParsedFile, owners: Sequence[str], sender: Sender) -> str:
    """Return why `file` cannot be graded, or an empty string if it can."""
    if file.problem or owners:
        return file.problem
    if file.codes:
        return tr("It belongs to another homework, or to another key.")
    if not file.answers:
        return tr("It is not a homework notebook.")
    if sender.student is None:
        return tr("Its line with the student's code is gone, and its name does not help.")
    return ""
