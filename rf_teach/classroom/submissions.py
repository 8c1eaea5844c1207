"""The files in a directory or a zip, read as data. Nothing in them is run, or unpacked to disk."""

import os
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, cast

from charset_normalizer import from_bytes

from rf_teach.classroom.layouts import Timestamp, parse_platform_paths
from rf_teach.language import tr
from rf_teach.launch.notebooks import Notebook, parse_notebook

MAX_BYTES = 50_000_000  # For one file, and for everything in a student's zip, at any depth.
MAX_ZIP_DEPTH = 3
_UTF8_FLAG = 0x800
_NAME_ENCODINGS = ["utf_8", "gb18030", "cp437"]  # macOS, Chinese Windows and the zip standard.
_IGNORED_NAME = re.compile(
    r"\..+|__MACOSX|Thumbs\.db|desktop\.ini"  # Jupyter's checkpoints, and what a system adds.
    r"|.+_\d{4}(-\d\d){5}\.txt"  # Blackboard's receipt.
)

type Opener = Callable[[], IO[bytes]]


class SubmittedFile(NamedTuple):
    """A file, by its path relative to the submissions. `problem` says why it has no `content`.

    The path of a directory that could not be read ends in a slash.
    """

    path: str
    modified_at: Timestamp = ()
    content: bytes = b""
    problem: str = ""

    def parse_notebook(self) -> Notebook:
        """Parse `content`. Raise ValueError with the reason if that is not possible."""
        if self.problem:
            raise ValueError(self.problem)
        return parse_notebook(self.content)


def has_notebook_name(path: str) -> bool:
    """Whether `path` names a notebook, perhaps with an added extension such as .ipynb.txt."""
    return ".ipynb" in path.rpartition("/")[2].lower()


def iter_submitted_files(
    source: str | os.PathLike, *, notebooks_only: bool = False
) -> Iterator[SubmittedFile]:
    """Yield each file in `source`, its subdirectories and its zips, or why it was not read."""
    root = Path(source).expanduser()
    if not root.exists():
        message = tr("There is no directory or zip file at {path}.", path=root.absolute())
        raise FileNotFoundError(message)
    reader = _Reader(notebooks_only)
    if root.is_dir():
        yield from reader.read_directory(root, "")
    else:
        yield from reader.read_path(root, _get_printable_name(root), is_whole_class=True)


@dataclass
class _Budget:
    """The bytes that may still be decompressed from one student's zip."""

    remaining_bytes: int

    def try_reserve(self, size: int) -> bool:
        if size > self.remaining_bytes:
            return False
        self.remaining_bytes -= size
        return True


@dataclass(frozen=True)
class _Reader:
    notebooks_only: bool

    def read_directory(self, directory: Path, prefix: str) -> Iterator[SubmittedFile]:
        """Read `directory`, whose relative path `prefix` is empty or ends in a slash."""
        try:
            paths = sorted(directory.iterdir())
        except OSError:
            if not prefix:
                raise
            yield SubmittedFile(prefix, problem=_describe_open_failure())
            return
        paths = [path for path in paths if not _IGNORED_NAME.fullmatch(path.name)]
        for path in paths:
            name = prefix + _get_printable_name(path)
            if not path.is_dir():
                yield from self.read_path(path, name, is_whole_class=len(paths) == 1 and not prefix)
            elif path.is_symlink() and (
                prefix or directory.resolve().is_relative_to(path.resolve())
            ):
                # Below the top level the link may be a student's, and may lead to anything.
                problem = tr("It is a link to a directory, and was not followed.")
                yield SubmittedFile(f"{name}/", problem=problem)
            else:
                yield from self.read_directory(path, f"{name}/")

    def read_path(self, path: Path, name: str, is_whole_class: bool) -> Iterator[SubmittedFile]:
        """Read one file on disk. A zip has no total limit if `is_whole_class`."""
        if not path.is_file():  # A broken link, a pipe, or a file in a directory without access.
            yield SubmittedFile(name, problem=_describe_open_failure())
            return
        status = path.stat()
        file = SubmittedFile(name, datetime.fromtimestamp(status.st_mtime).timetuple()[:6])
        opener = cast(Opener, partial(path.open, "rb"))
        yield from self._read_file(file, opener, status.st_size, is_whole_class=is_whole_class)

    def _read_file(
        self,
        file: SubmittedFile,
        opener: Opener,
        size: int,
        *,
        depth: int = 0,
        budget: _Budget | None = None,
        is_whole_class: bool = False,
    ) -> Iterator[SubmittedFile]:
        """Yield `file` with its content, or its members if it is a zip."""
        name = file.path.lower()
        if name.endswith((".rar", ".7z")):
            yield file._replace(problem=tr("It is an archive, but not a zip. Unpack it first."))
            return
        is_zip = name.endswith(".zip")
        if self.notebooks_only and not is_zip and not has_notebook_name(name):
            return
        if is_zip and depth >= MAX_ZIP_DEPTH:
            yield file._replace(problem=tr("It is inside too many zips. Unpack it first."))
        elif size > MAX_BYTES and not is_zip:
            yield file._replace(problem=tr("It is larger than the limit of 50 MB."))
        elif budget and not budget.try_reserve(size):
            problem = tr("With the rest of its zip, it is larger than the limit of 50 MB.")
            yield file._replace(problem=problem)
        else:
            try:
                with opener() as stream:
                    if is_zip:
                        yield from self._read_zip(file.path, stream, depth, budget, is_whole_class)
                    else:
                        yield file._replace(content=stream.read(size))
            except Exception:  # Each of a zip's decompressors has errors of its own.
                yield file._replace(problem=_describe_open_failure())

    def _read_zip(
        self, path: str, stream: IO[bytes], depth: int, budget: _Budget | None, is_whole_class: bool
    ) -> Iterator[SubmittedFile]:
        archive = zipfile.ZipFile(stream, metadata_encoding=_detect_name_encoding(stream))
        members = []
        for member in archive.infolist():
            components = member.filename.replace("\\", "/").split("/")
            if components[-1] and not any(map(_IGNORED_NAME.fullmatch, components)):
                members.append(("/".join([path, *components]), member))
        if budget is None and not is_whole_class:
            entries = parse_platform_paths(member_path for member_path, _ in members)
            is_download = any(entry.directory.startswith(path) for entry in entries.values())
            budget = None if is_download else _Budget(MAX_BYTES)
        for member_path, member in members:
            file = SubmittedFile(member_path, member.date_time)
            opener = partial(archive.open, member)
            yield from self._read_file(
                file, opener, member.file_size, depth=depth + 1, budget=budget
            )


def _describe_open_failure() -> str:
    return tr("It cannot be opened: it is damaged or locked.")


def _get_printable_name(path: Path) -> str:
    """Return the last component of `path`, with "?" for each byte that is not text."""
    return path.name.encode(errors="replace").decode()


def _detect_name_encoding(stream: IO[bytes]) -> str:
    """Detect the encoding of the member names that the zip does not flag as UTF-8."""
    members = zipfile.ZipFile(stream).infolist()
    names = [member.orig_filename for member in members if not member.flag_bits & _UTF8_FLAG]
    name_bytes = "/".join(names).encode("cp437")
    return from_bytes(name_bytes, cp_isolation=_NAME_ENCODINGS, threshold=1)[0].encoding
