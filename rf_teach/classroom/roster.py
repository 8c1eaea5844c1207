"""The class list, and which of its students a name denotes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from itertools import groupby

import numpy as np
import pandas as pd

from rf_teach.data.arguments import check_parameter, get_type_name, is_integer
from rf_teach.language import tr

# A run of Chinese characters is one word, so 林森 is not found in 随机森林.
_WORD = re.compile(r"[\u3400-\u9fff]+|[^\W_\u3400-\u9fff]+")
# Words that may stand beside a name in a file name. Any other word may be part of another name.
_CHINESE_FILLER = r"随机森林|决策树|作业|最终版|副本|的|第[\d一二三四五六七八九十]+[周次课讲章]"
_FILLER = re.compile(
    r"(homework|hw|assignment|my|lessons?|week|work|final|draft|copy|late|submitted"
    rf"|submissions?|v|{_CHINESE_FILLER})\d*"
)
_MIN_STUDENT_NUMBER_DIGITS = 5  # A shorter number beside a name may be a course or a year.
_MAX_NAME_WORDS = 8
_MAX_STEM_LENGTH = 50

type Words = tuple[str, ...]


def parse_roster(students: Iterable[object]) -> list[str]:
    """Validate the class list `students`, and return its names or numbers as text."""
    is_list = pd.api.types.is_list_like(students) and not isinstance(students, pd.DataFrame)
    if not is_list:
        message = tr(
            'students must be a list of names, or one column such as table["name"]. Got {type}.',
            type=get_type_name(students),
        )
        raise TypeError(message)
    names = [format_student(student) for student in students]
    check_parameter("students", names, bool(names), tr("a list of at least one name"))
    for name, count in Counter(names).items():
        if count > 1:
            message = tr(
                "{name!r} is listed twice. Add a student number to tell them apart.", name=name
            )
            raise ValueError(message)
    return names


def format_student(student: object) -> str:
    """Return a name or an ID as text. A float is accepted if it holds an integer exactly."""
    subject = tr("each student")
    if isinstance(student, float | np.floating) and student.is_integer():
        is_exact = bool(abs(np.spacing(student)) <= 1)
        check_parameter(subject, student, is_exact, tr("a str if the ID is too long for a float"))
        student = int(student)
    is_valid = is_integer(student) or (isinstance(student, str) and bool(student.strip()))
    check_parameter(subject, student, is_valid, tr("a name or an int"))
    return str(student).strip()


def build_file_names(students: Iterable[str]) -> dict[str, str]:
    """Return a file name stem for each student that is valid and distinct on any file system."""
    file_names = {}
    used_names = set()
    for student in students:
        stem = re.sub(r"\W+", "_", student).strip("_")[:_MAX_STEM_LENGTH]
        name = stem
        suffix_number = 1
        while name.casefold() in used_names:
            suffix_number += 1
            name = f"{stem}_{suffix_number}"
        used_names.add(name.casefold())
        file_names[student] = name
    return file_names


class NameIndex:
    """Looks up students by name. Each method returns all the students that the name may denote."""

    def __init__(self, students: Iterable[str]) -> None:
        self._students: set[str] = set()
        self._by_words: dict[Words, list[str]] = defaultdict(list)
        self._by_spelling: dict[str, list[str]] = defaultdict(list)
        self._by_spelling_without_number: dict[str, list[str]] = defaultdict(list)
        self._by_number: dict[str, list[str]] = defaultdict(list)
        for student in students:
            self._add_student(student)

    def _add_student(self, student: str) -> None:
        self._students.add(student)
        words = split_words(student)
        if words:
            self._by_words[words].append(student)
        for spelling in _generate_spellings(words):
            self._by_spelling[spelling].append(student)
        name_words = tuple(word for word in words if not word.isdecimal())
        if name_words != words:
            for spelling in _generate_spellings(name_words):
                self._by_spelling_without_number[spelling].append(student)
        for number in filter(_is_student_number, words):
            self._by_number[number].append(student)

    def match_name(self, name: str, *, is_reordered: bool = False) -> list[str]:
        """Match the whole of `name`, with or without a student number.

        With `is_reordered`, the order of the words is no evidence: Canvas puts the surname first.
        """
        words = split_words(name)
        if is_reordered:
            students = _find_students(self._by_spelling, _generate_spellings(words))
        else:
            students = [name] if name in self._students else self._match_words(words)
        return students or self._match_number(words) or self._match_partial_name(words)

    def match_file_name(self, stem: str, shared_words: Set[str] = frozenset()) -> list[str]:
        """Match a file or directory name, in which filler may surround the student's name.

        Filler is a number, a word such as "homework", or one of `shared_words`, which most
        names in the same directory have.
        """
        if stem in self._students:
            return [stem]
        words = split_file_name(stem)
        spans = _find_name_spans(words, shared_words)
        spans.sort(key=len, reverse=True)  # The longest wins, so Ann Lee is not also Ann.
        for _, equal_spans in groupby(spans, key=len):
            students = [student for span in equal_spans for student in self._match_words(span)]
            if students:
                return list(dict.fromkeys(students))
        if students := self._match_number(words):
            return students
        if any(word.isdecimal() for word in words):
            return []  # Student 13 is not Student 1.
        return next(filter(None, map(self._match_partial_name, spans)), [])

    def _match_words(self, words: Words) -> list[str]:
        in_order = self._by_words.get(words, [])
        return in_order or _find_students(self._by_spelling, _generate_spellings(words))

    def _match_number(self, words: Words) -> list[str]:
        return _find_students(self._by_number, filter(_is_student_number, words))

    def _match_partial_name(self, words: Words) -> list[str]:
        """Match a name to which only the class list, or only the sender, adds a number."""
        name_words = tuple(word for word in words if not _is_student_number(word))
        if name_words != words:
            return self._match_words(name_words)
        return _find_students(self._by_spelling_without_number, _generate_spellings(words))


def split_words(text: str) -> Words:
    """Split `text` into words in lower case and without accents, which platforms drop."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    letters = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return tuple(_WORD.findall(letters))


def split_file_name(stem: str) -> Words:
    """As `split_words`, but also separate Chinese filler, as in 张三的作业."""
    return split_words(re.sub(_CHINESE_FILLER, r" \g<0> ", stem))


def is_generic_name(stem: str) -> bool:
    """Whether `stem` is a name such as "week 1" or "my_lessons", which denotes no person."""
    words = split_file_name(stem)
    has_filler_word = any(map(_FILLER.fullmatch, words))
    return has_filler_word and all(_FILLER.fullmatch(w) or is_short_number(w) for w in words)


def is_short_number(text: str) -> bool:
    """Whether `text` is a number under 100, which may be a week, a lesson or part of a date."""
    return text.isdecimal() and len(text) <= 2


def _is_student_number(word: str) -> bool:
    return word.isdecimal() and len(word) >= _MIN_STUDENT_NUMBER_DIGITS


def _find_name_spans(words: Words, shared_words: Set[str]) -> list[Words]:
    """Return each run of `words` that has only filler outside it."""
    required = [
        index
        for index, word in enumerate(words)
        if not (word in shared_words or word.isdecimal() or _FILLER.fullmatch(word))
    ]
    last_start = min(required, default=len(words) - 1)
    spans = []
    for start in range(last_start + 1):
        first_stop = max(required, default=start) + 1
        for stop in range(first_stop, min(start + _MAX_NAME_WORDS, len(words)) + 1):
            span = words[start:stop]
            if len(span) == 1 and span != words and span[0].isdecimal():
                is_at_start = words[:start] in ((), ("homework",))
                if span[0] in shared_words or (is_short_number(span[0]) and not is_at_start):
                    continue  # The number of a course, a week or a copy.
            spans.append(span)
    return spans


def _generate_spellings(words: Words) -> list[str]:
    """Join each rotation of `words`: Ann Lee is "annlee" or "leeann". 1 (2) does not become 12."""
    rotations = (words[start:] + words[:start] for start in range(len(words)))
    spellings = (re.sub(r"(?<!\d) | (?!\d)", "", " ".join(rotation)) for rotation in rotations)
    return list(dict.fromkeys(spellings))


def _find_students(index: dict[str, list[str]], keys: Iterable[str]) -> list[str]:
    students = (student for key in keys for student in index.get(key, []))
    return list(dict.fromkeys(students))
