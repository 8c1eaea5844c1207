"""Identify the sender of each submitted file, for both progress and grading."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from rf_teach.classroom.layouts import PlatformEntry, parse_platform_paths, split_path
from rf_teach.classroom.roster import NameIndex, is_generic_name, is_short_number, split_file_name
from rf_teach.launch.notebooks import LESSON_NAMES

_LESSON_SUFFIX = re.compile(rf"(?<=.)[ _-]+({'|'.join(map(re.escape, LESSON_NAMES))}).*")
_EXTENSION = re.compile(r"(\.v\d+)?\.(ipynb(\.\w+)?|zip|rar|7z|json|txt|html|pdf|docx?|jpe?g|png)$")


@dataclass(frozen=True)
class Sender:
    """The account, directory or file name that a file came from. Equal senders are one person."""

    name: str
    platform_id: str = ""
    student: str | None = field(default=None, compare=False)  # None unless it is certain.
    candidates: tuple[str, ...] = field(default=(), compare=False)  # Whom `name` may denote.
    entry: PlatformEntry | None = field(default=None, compare=False)
    is_loose_file: bool = field(default=False, compare=False)  # Only the file's name is known.

    @property
    def full_name(self) -> str:
        """The name with the platform's ID, which tells namesakes apart."""
        return f"{self.name} {self.platform_id}".strip()


def identify_senders(paths: Iterable[str], students: Sequence[str] = ()) -> dict[str, Sender]:
    """Return the sender of each path, matched against the class list `students`."""
    paths = list(dict.fromkeys(paths))
    name_index = NameIndex(students)
    entries = parse_platform_paths(paths)
    senders = {path: _build_platform_sender(entry, name_index) for path, entry in entries.items()}
    senders = _reject_namesake_matches(senders)
    root = _build_directory_tree(path for path in paths if path not in entries)
    _match_children(root, name_index)
    return senders | _find_senders(root, owner_name="")


def _build_sender(name: str, candidates: Sequence[str]) -> Sender:
    student = candidates[0] if len(candidates) == 1 else None
    return Sender(name, student=student, candidates=tuple(candidates))


def _build_platform_sender(entry: PlatformEntry, name_index: NameIndex) -> Sender:
    is_reordered = entry.platform == "Canvas"
    candidates = [
        student
        for name in entry.usernames or [entry.sender_name]
        for student in name_index.match_name(name, is_reordered=is_reordered)
    ]
    sender = _build_sender(entry.sender_name, list(dict.fromkeys(candidates)))
    return replace(sender, platform_id=entry.sender_id, entry=entry)


def _reject_namesake_matches(senders: dict[str, Sender]) -> dict[str, Sender]:
    """Where several senders match one student, keep the match only for a sole exact spelling."""

    def get_group(sender: Sender) -> tuple[str | None, str]:
        # Moodle numbers the participants anew for each assignment, so compare within a download.
        return sender.student, sender.entry.directory if sender.entry else ""

    senders_by_group: dict[tuple[str | None, str], set[Sender]] = defaultdict(set)
    for sender in senders.values():
        if sender.student is not None:
            senders_by_group[get_group(sender)].add(sender)
    resolved = dict(senders)
    for path, sender in senders.items():
        group = senders_by_group[get_group(sender)]
        exact_matches = [other for other in group if other.name == sender.student]
        if len(group) > 1 and exact_matches != [sender]:
            resolved[path] = replace(sender, student=None)
    return resolved


@dataclass
class _Node:
    """A file, a directory or a zip in a layout that no platform has named."""

    stem: str
    paths: list[str] = field(default_factory=list)  # Of every file in or under it.
    children: dict[str, _Node] = field(default_factory=dict)
    candidates: list[str] = field(default_factory=list)  # Whom its own name may denote.
    students_below: set[str] = field(default_factory=set)  # Named anywhere under it.
    directory_students_below: set[str] = field(default_factory=set)  # Named by a subdirectory.


def _build_directory_tree(paths: Iterable[str]) -> _Node:
    root = _Node("")
    for path in paths:
        node = root
        for component in split_path(path):
            if component not in node.children:
                stem = _LESSON_SUFFIX.sub("", _EXTENSION.sub("", component))
                node.children[component] = _Node(stem)
            node = node.children[component]
            node.paths.append(path)
    return root


def _match_children(directory: _Node, name_index: NameIndex) -> None:
    """Match the name of every node under `directory`, and collect the matches upward."""
    stems = {child.stem for child in directory.children.values()}
    word_counts = Counter(word for stem in stems for word in set(split_file_name(stem)))
    min_count = max(len(stems) // 2 + 1, 2)
    # The name of a course or an assignment is in most file names, and tells none of them apart.
    shared_words = {word for word, count in word_counts.items() if count >= min_count}
    for child in directory.children.values():
        if child.stem not in LESSON_NAMES:
            child.candidates = name_index.match_file_name(child.stem, shared_words)
        _match_children(child, name_index)
        directory.students_below |= {*child.candidates, *child.students_below}
        directory.directory_students_below |= child.directory_students_below
        if child.children:
            directory.directory_students_below.update(child.candidates)


def _find_senders(directory: _Node, owner_name: str) -> dict[str, Sender]:
    """Find the senders among the children of `directory`, which holds several students' work.

    A lesson that still has its original name is attributed to `owner_name`.
    """
    children = list(directory.children.values())
    subdirectories = [child for child in children if child.children]
    is_named_level = any(child.candidates for child in subdirectories)
    mention_counts = Counter(
        student for child in children for student in child.candidates or child.students_below
    )
    senders: dict[str, Sender] = {}
    for child in children:
        may_wrap_class = len(children) == 1 or len(child.paths) > 1
        is_sole_directory = len(subdirectories) == 1 and may_wrap_class
        if child.children and _is_container(child, is_sole_directory, is_named_level):
            name = owner_name if is_generic_name(child.stem) else child.stem
            senders |= _find_senders(child, name)
            continue
        if child.children:
            sender = _build_sender(child.stem, child.candidates)
            if not is_named_level and len(child.students_below) == 1:
                # As in u123/ann_05_cart.ipynb, unless a second directory names that student too.
                students = [name for name in child.students_below if mention_counts[name] == 1]
                sender = _build_sender(child.stem, students)
        else:
            name = owner_name if owner_name and child.stem in LESSON_NAMES else child.stem
            sender = replace(_build_sender(name, child.candidates), is_loose_file=True)
        senders |= dict.fromkeys(child.paths, sender)
    return senders


def _is_container(directory: _Node, is_sole_directory: bool, is_named_level: bool) -> bool:
    """Whether `directory` is a class, a group or a week, and not one student's own."""
    students = directory.students_below - set(directory.candidates)
    directory_students = directory.directory_students_below - set(directory.candidates)
    if directory.candidates:  # Course 101 has the name of student 101, but contains the others.
        other_count = sum(not is_short_number(student) for student in directory_students)
        has_other_students = bool(students) and len(directory.paths) > 1
        return other_count > 1 or (is_sole_directory and (other_count > 0 or has_other_students))
    if is_sole_directory or len(directory_students) > 1:
        return True
    if is_generic_name(directory.stem):
        subdirectories = [child for child in directory.children.values() if child.children]
        named_count = sum(not is_generic_name(child.stem) for child in subdirectories)
        return bool(students) or named_count > 1
    return not is_named_level and (bool(directory_students) or len(students) > 1)
