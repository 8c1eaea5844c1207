"""A student's feedback: as lines of text, as a page, and as a learning platform's bulk upload."""

import zipfile
from collections.abc import Mapping
from io import BytesIO

lazy import nbformat

from rf_teach.classroom.document import Document, Section
from rf_teach.classroom.key import StudentAssignment
from rf_teach.classroom.layouts import PlatformEntry
from rf_teach.classroom.scoring import GradingResults
from rf_teach.language import tr

PAGE_NAME = "feedback.html"


def format_feedback_text(results: GradingResults) -> str:
    """Return a line for each answer that scored 0, or was accepted with a note."""
    lines = [
        f"{grade.variable_name}: {grade.feedback}"
        for grade in results.grades
        if grade.feedback != tr("Correct.")
    ]
    return "\n".join(lines) or tr("Every answer is correct.")


def build_feedback_page(
    title: str, assignment: StudentAssignment, results: GradingResults
) -> Document:
    """Return each answer with its verdict, and the solution of each question that scored < 1."""
    sections = []
    for index, question in enumerate(assignment.questions):
        rows = [[tr("asked for"), tr("you typed"), tr("verdict")]]
        for field, grade in zip(question.fields, results.grades_by_question[index], strict=True):
            rows.append([field.label, grade.typed_text, grade.feedback])
        score = results.question_scores[index]
        steps = question.steps if score < 1 else []
        heading = tr(
            "{n}. {title}: {mark:g} out of 1", n=index + 1, title=question.title, mark=score
        )
        sections.append(Section(heading, [rows, *steps]))
    total = tr("Your score is {score:g} out of {n}.", score=results.score, n=len(sections))
    page_title = tr("{title}, for {student}", title=title, student=assignment.student)
    return Document(page_title, total, [sections])


def encode_page(page: Document) -> bytes:
    """Return `page` as an HTML file. A typed answer may hold a lone surrogate."""
    return page.html.encode(errors="replace")


def build_upload_file(entry: PlatformEntry, page: Document) -> tuple[str, bytes]:
    """Return the name and the content under which the sender of `entry` receives `page`."""
    if entry.platform == "Canvas":
        # Canvas gives the feedback the name of the student's file, so the format has to fit that.
        if entry.component.lower().endswith(".zip"):
            return entry.component, build_zip({PAGE_NAME: encode_page(page)})
        return entry.component, _encode_notebook(page)
    if entry.component.rstrip("_") == entry.prefix:  # The platform made a directory.
        return f"{entry.component}/{PAGE_NAME}", encode_page(page)
    separator = " - " if entry.platform == "Brightspace" else "_"
    return f"{entry.prefix}{separator}{PAGE_NAME}", encode_page(page)


def _encode_notebook(page: Document) -> bytes:
    cell = nbformat.v4.new_markdown_cell(page._repr_html_(), id="feedback")
    notebook = nbformat.v4.new_notebook(cells=[cell])
    return nbformat.writes(notebook).encode(errors="replace")


def build_zip(files: Mapping[str, bytes]) -> bytes:
    """Return a zip of `files`. It holds no date, so a retry produces the same bytes."""
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
