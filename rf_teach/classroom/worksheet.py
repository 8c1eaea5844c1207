"""A printable worksheet and its key, generated from a seed."""

import os
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

from rf_teach.classroom.document import Document, Section
from rf_teach.classroom.question import QuestionSet
from rf_teach.classroom.topic_registry import TopicSelection, load_course, resolve_topics
from rf_teach.data.arguments import check_integer
from rf_teach.filesystem import save_new
from rf_teach.language import tr

QUESTIONS_PER_PAGE = 2
SOLUTIONS_PER_PAGE = 4


@dataclass(frozen=True, repr=False, eq=False)
class Worksheet(QuestionSet):
    """The result of `rf.worksheet`. A notebook displays its `sheet`, and not its `key`.

    Parameters
    ----------
    topics : list of str
        The topic of each question.
    questions : list of Question
        Each has its unrounded results in the dict `answer`.
    table : DataFrame
        The generated table, with the label in the last column.
    preamble : list of Section
        What precedes the questions: the table, if a question uses it.
    seed : int
        The seed from which the worksheet was generated.
    """

    seed: int

    @property
    def sheet(self) -> Document:
        """The questions, with space for working."""
        title = tr("Trees and forests: worksheet {seed}", seed=self.seed)
        note = tr(
            "Show your working, to three decimal places. On a calculator, log₂ x = log x / log 2."
        )
        pages = self._split_pages(self.build_prompt_sections(), QUESTIONS_PER_PAGE)
        return Document(title, note, pages, name_label=tr("Name:"))

    @property
    def key(self) -> Document:
        """The worked solutions."""
        title = tr("Trees and forests: key to worksheet {seed}", seed=self.seed)
        note = tr("Results are computed without rounding, so the last digit of yours may differ.")
        pairs = zip(self.build_prompt_sections(), self.questions, strict=True)
        sections = [Section(prompt.heading, question.steps) for prompt, question in pairs]
        return Document(title, note, self._split_pages(sections, SOLUTIONS_PER_PAGE))

    def save(self, folder: str | os.PathLike = ".") -> list[Path]:
        """Save the sheet and the key as two HTML files.

        Parameters
        ----------
        folder : str or path-like, default="."
            The output directory. It is created if necessary.

        Returns
        -------
        list of Path
            The paths of the sheet and the key.

        Raises
        ------
        FileExistsError
            If either path exists with different content. Nothing is written.
        """
        output_directory = Path(folder).expanduser()
        files = {
            output_directory / f"worksheet_{self.seed}.html": self.sheet.html.encode(),
            output_directory / f"worksheet_{self.seed}_key.html": self.key.html.encode(),
        }
        save_new(files)
        return list(files)

    def __repr__(self) -> str:
        return repr(self.sheet)

    def _repr_html_(self) -> str:
        return self.sheet._repr_html_()

    def _split_pages(self, sections: list[Section], page_size: int) -> list[list[Section]]:
        """Split `sections` into pages. Under the preamble, two fit only if they have no table."""
        blocks = [block for question in self.questions[:2] for block in question.prompt]
        is_text_only = all(isinstance(block, str) for block in blocks)
        first_page_size = 2 if is_text_only or not self.preamble else 1
        first_page = self.preamble + sections[:first_page_size]
        later_pages = batched(sections[first_page_size:], page_size, strict=False)
        return [first_page, *map(list, later_pages)]


def worksheet(seed: int = 1, topics: TopicSelection = None) -> Worksheet:
    """Generate questions to work by hand, and a separate key.

    Parameters
    ----------
    seed : int, default=1
        The same `seed` and `topics` give the same worksheet.
    topics : str, int or iterable of them, optional
        Lesson numbers, or names from `rf.classroom.topics()`. The default is six topics from
        lessons 2 to 8.

    Returns
    -------
    Worksheet
        It has `sheet`, `key`, `table` and `questions`. `save` writes the first two to files.
    """
    check_integer("seed", seed, 0)
    generated = load_course().generate_worksheet_questions(resolve_topics(topics), seed)
    return Worksheet(**vars(generated), seed=seed)
