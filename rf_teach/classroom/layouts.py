"""How learning platforms name the files in a download of submissions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import takewhile
from posixpath import join
from typing import Literal

from rf_teach.classroom.roster import is_generic_name

type Platform = Literal["Moodle", "Canvas", "Blackboard", "Brightspace"]
type Timestamp = tuple[int, ...]  # From the year down to the second, as a zip records it.

# Ann Lee_41_assignsubmission_file/work.ipynb, or Ann Lee_41_assignsubmission_file_work.ipynb
_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+")
# 101-555 - Ann Lee - Oct 3, 2026 1052 AM/work.ipynb, or with " - " for the slash
_BRIGHTSPACE = re.compile(r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<date>.+?)(?= - |$)")
# Week 1_ann_lee_attempt_2026-10-03-10-52-33_work.ipynb. The word "attempt" may be translated.
_BLACKBOARD = re.compile(r"(?P<name>[^_]*_.+?)_[^_]+_(?P<date>\d{4}(?:-\d\d){5})(?=_|\.txt$)")
# leeann_LATE_512_7781_work.ipynb, leeann_512_text.html or LATE_anon_x7Kp2_7781_work.ipynb
_CANVAS_ATTACHMENT = r"_(?:(?P<attachment>[1-9]\d{2,})_|(?:text|link)\.html$)"
_CANVAS = re.compile(
    r"(?P<name>.+?)(?P<late>_LATE|[_-]late)?_(?P<id>[1-9]\d*)" + _CANVAS_ATTACHMENT
)
_CANVAS_ANONYMOUS = re.compile(r"(?:LATE_)?(?P<id>anon_[0-9A-Za-z]+)" + _CANVAS_ATTACHMENT)
_MIN_CANVAS_ID_DIGITS = 3  # Shorter numbers in a file name may be a date or a lesson.
_MAX_PATH_DEPTH = 32


@dataclass(frozen=True)
class PlatformEntry:
    """A file or a directory that a platform has named after its sender."""

    platform: Platform
    directory: str  # The path that contains the entry.
    component: str  # The entry's whole name.
    prefix: str  # The start of `component` that the platform added.
    sender_name: str
    sender_id: str = ""  # The platform's own ID, which is not a student number.
    submitted_at: Timestamp | None = None
    # Blackboard only: each possible username, where the assignment's name may be part of it.
    usernames: tuple[str, ...] = ()


def parse_platform_paths(paths: Iterable[str]) -> dict[str, PlatformEntry]:
    """Return the entry of each path that has a platform's layout. Other paths are omitted."""
    paths = list(paths)
    entries = {path: entry for path in paths if (entry := _parse_single_path(path))}
    entries |= _split_blackboard_usernames(entries)
    entries |= _parse_canvas_paths([path for path in paths if path not in entries])
    return entries


def split_path(path: str) -> list[str]:
    """Split `path` into components. A zip may nest without limit, so the deepest stay joined."""
    return path.split("/", _MAX_PATH_DEPTH)


def _iter_components(path: str) -> Iterator[tuple[str, str]]:
    """Yield each component of `path` with its parent directory, outermost first."""
    components = split_path(path)
    for index, component in enumerate(components):
        yield "/".join(components[:index]), component


def _parse_single_path(path: str) -> PlatformEntry | None:
    """Parse the layouts that one path is enough to recognize. The outermost component counts."""
    for directory, component in _iter_components(path):
        if match := _MOODLE.match(component):
            return _build_entry("Moodle", directory, match)
        if match := _BRIGHTSPACE.match(component):
            submitted_at = _parse_brightspace_date(match["date"])
            return _build_entry("Brightspace", directory, match, submitted_at)
        if match := _BLACKBOARD.match(component):
            submitted_at = tuple(map(int, match["date"].split("-")))
            return _build_entry("Blackboard", directory, match, submitted_at)
        if match := _CANVAS_ANONYMOUS.match(component):
            return _build_entry("Canvas", directory, match)
    return None


def _build_entry(
    platform: Platform, directory: str, match: re.Match[str], submitted_at: Timestamp | None = None
) -> PlatformEntry:
    """Return the entry for a path component that matched. A layout may have no name, or no ID."""
    name = match.groupdict().get("name", "")
    sender_id = match.groupdict().get("id", "")
    return PlatformEntry(platform, directory, match.string, match[0], name, sender_id, submitted_at)


def _parse_brightspace_date(text: str) -> Timestamp | None:
    """Parse a date such as "Oct 3, 2026 105 PM". Return None for another language's format."""
    text = re.sub(r"(\d\d [AP]M)$", r":\1", text)
    with suppress(ValueError):
        return datetime.strptime(text, "%b %d, %Y %I:%M %p").timetuple()[:6]
    return None


def _split_blackboard_usernames(entries: dict[str, PlatformEntry]) -> dict[str, PlatformEntry]:
    """Remove the assignment's name from each Blackboard entry's `sender_name`.

    Both it and the username may contain underscores, so it is taken to be the words that all
    the senders in a directory start with.
    """
    assignments: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(dict)
    for path, entry in entries.items():
        if entry.platform == "Blackboard":
            words = entry.sender_name.split("_")
            assignments[entry.directory, words[0]][path] = words
    split_entries = {}
    for words_by_path in assignments.values():
        columns = zip(*(words[:-1] for words in words_by_path.values()), strict=False)
        shared_count = len(list(takewhile(lambda words: len(set(words)) == 1, columns)))
        has_one_sender = len(set(map(tuple, words_by_path.values()))) == 1
        for path, words in words_by_path.items():
            entry = entries[path]
            usernames = tuple("_".join(words[start:]) for start in range(1, shared_count + 1))
            # With no other sender to compare, only the whole text is sure to identify this one.
            sender_id = entry.sender_name if has_one_sender and len(usernames) > 1 else ""
            split_entries[path] = replace(
                entry, sender_name=usernames[-1], sender_id=sender_id, usernames=usernames
            )
    return split_entries


def _parse_canvas_paths(paths: Sequence[str]) -> dict[str, PlatformEntry]:
    """Parse Canvas's layout, which has no marker, for the users that some directory confirms."""
    matches: dict[str, dict[str, re.Match[str]]] = defaultdict(dict)
    path_counts: Counter[str] = Counter()
    for path in paths:
        for directory, component in _iter_components(path):
            path_counts[directory] += 1
            match = _CANVAS.match(component)
            if match and not is_generic_name(match["name"]):
                matches[directory][component] = match
    file_paths = set(paths)
    users = set()
    for directory, matches_by_component in matches.items():
        directory_matches = list(matches_by_component.values())
        # One name alone may be a student's choice, or the download's: cs_101_2026_fall.zip.
        accepts_one_user = path_counts[directory] == len(paths) and any(
            join(directory, component) in file_paths or (directory and component.endswith(".zip"))
            for component in matches_by_component
        )
        if _is_canvas_directory(directory_matches, accepts_one_user):
            users |= {match.group("name", "id") for match in directory_matches}
    entries: dict[str, PlatformEntry] = {}
    for path in paths:
        for directory, component in _iter_components(path):
            match = matches[directory].get(component)
            if match and match.group("name", "id") in users:
                entries.setdefault(path, _build_entry("Canvas", directory, match))
    return entries


def _is_canvas_directory(matches: Sequence[re.Match[str]], accepts_one_user: bool) -> bool:
    """Whether Canvas can have written `matches`, the names found in one directory."""
    if all(match["late"] for match in matches):
        return True
    users = {(match["id"], match["name"]) for match in matches}
    user_ids = {user_id for user_id, _ in users}
    attachment_ids = [match["attachment"] for match in matches if match["attachment"]]
    if len(users) > len(user_ids) or len(attachment_ids) > len(set(attachment_ids)):
        return False  # In Canvas a user has one name, and an attachment is one file.
    if len({name for _, name in users}) > 1:
        return True
    has_long_ids = all(len(user_id) >= _MIN_CANVAS_ID_DIGITS for user_id in user_ids)
    return has_long_ids and (len(users) > 1 or accepts_one_user)
