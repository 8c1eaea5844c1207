"""The one way to write files: all or nothing, and never over an existing file unless asked.

Content goes to a hidden temporary file beside its destination, and gets its real name only when
it is complete. A full disk or a killed process therefore leaves no partial file to block a retry.
Errors name the destination, never the temporary file.
"""

import errno
import os
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rf_teach.language import tr, translatable

DEFAULT_MODE = 0o666  # The process's umask still applies.
PRIVATE_MODE = 0o600
ERROR_MESSAGES: dict[int | None, str] = {
    errno.EACCES: translatable("Permission denied"),
    errno.ENOENT: translatable("The parent directory does not exist"),
    errno.ENOSPC: translatable("No space left on device"),
}


def write_file(
    path: Path, content: bytes, *, overwrite: bool = False, mode: int = DEFAULT_MODE
) -> None:
    """Write `content` to `path` atomically.

    Parameters
    ----------
    path : Path
        The destination, in an existing directory.
    content : bytes
        The whole file.
    overwrite : bool, default=False
        Replace an existing file, or the target of a symbolic link. The replacement gets no
        permission that the existing file lacks.
    mode : int, default=DEFAULT_MODE
        The permissions, which the file has from its creation.

    Raises
    ------
    FileExistsError
        If `path` exists and `overwrite` is false.
    """
    with _report_errors_for(path):
        destination = path.resolve() if overwrite else path
        if overwrite:
            with suppress(FileNotFoundError):
                mode &= stat.S_IMODE(destination.stat().st_mode)
        with _reserve_temporary_path(destination.parent) as temporary_path:
            _write_and_sync(temporary_path, content, mode)
            if overwrite:
                temporary_path.replace(destination)
            else:
                _publish_file(temporary_path, destination)


def write_directory(path: Path, files: Mapping[str, bytes]) -> None:
    """Create the directory `path` atomically.

    Parameters
    ----------
    path : Path
        The new directory, in an existing one.
    files : mapping of str to bytes
        The content of each file, by its name relative to `path`.

    Raises
    ------
    FileExistsError
        If `path` exists.
    """
    with _stage_directory(path) as staging_directory:
        for name, content in files.items():
            temporary_path = staging_directory / name
            if not _exists(temporary_path.parent):
                temporary_path.parent.mkdir(parents=True)
            _write_and_sync(temporary_path, content, DEFAULT_MODE)


def copy_directory(source: Path, path: Path) -> None:
    """Copy the directory `source` to the new directory `path` atomically, with its permissions."""
    with _stage_directory(path) as staging_directory:
        shutil.copymode(source, staging_directory)
        _copy_contents(source, staging_directory)


def save_new(files: Mapping[Path, bytes], *, private: Collection[Path] = ()) -> None:
    """Write a set of files, in any directories, and create those directories.

    No file gets its name until all are complete, and an exception undoes the call. Only a process
    killed between two renames leaves part of the set: its first files, each complete. So list a
    file before those that depend on it. A file that already has its content is skipped, which
    lets the same call complete the set.

    Parameters
    ----------
    files : mapping of Path to bytes
        The content of each file.
    private : collection of Path, default=()
        The files that only their owner may read, at any moment.

    Raises
    ------
    FileExistsError
        If one of `files` exists with different content. Nothing is written.
    NotADirectoryError
        If a parent of one of `files` is a file. Nothing is written.
    """
    new_files = {path: content for path, content in files.items() if not _is_saved(path, content)}
    for path in private:
        if path not in new_files:
            path.chmod(PRIVATE_MODE)

    directories = dict.fromkeys(path.parent for path in new_files)
    with _create_directories(directories), ExitStack() as stack:
        staging_directories = {}
        for directory in directories:
            staging_directories[directory] = stack.enter_context(_reserve_temporary_path(directory))
            with _report_errors_for(directory):
                staging_directories[directory].mkdir()

        temporary_paths = {path: staging_directories[path.parent] / path.name for path in new_files}
        for path, content in new_files.items():
            mode = PRIVATE_MODE if path in private else DEFAULT_MODE
            with _report_errors_for(path):
                _write_and_sync(temporary_paths[path], content, mode)
        _publish_files(temporary_paths)


def _copy_contents(source: Path, destination: Path) -> None:
    for path in source.iterdir():
        copy = destination / path.name
        try:
            mode = path.stat().st_mode
        except FileNotFoundError:  # A dangling symbolic link has nothing to copy.
            continue
        if stat.S_ISDIR(mode):
            copy.mkdir(stat.S_IMODE(mode))
            _copy_contents(path, copy)
        else:
            _write_and_sync(copy, path.read_bytes(), stat.S_IMODE(mode))


def _is_saved(path: Path, content: bytes) -> bool:
    """Return whether `path` already has `content`. Raise if it can never be given it."""
    for directory in path.parents:
        if directory.is_file():
            raise NotADirectoryError(tr("{path} is a file. Give a directory.", path=directory))
    with _report_errors_for(path):
        if not _exists(path):
            return False
        if stat.S_ISREG(path.lstat().st_mode) and path.read_bytes() == content:
            return True
    message = tr(
        "{path} already exists with different content, so nothing was saved. "
        "Move it, or choose another directory or name.",
        path=path,
    )
    raise FileExistsError(message)


@contextmanager
def _create_directories(directories: Iterable[Path]) -> Iterator[None]:
    """Create `directories` and their parents. If the block raises, remove the new, empty ones."""
    created = []
    try:
        for directory in directories:
            for path in (*reversed(directory.parents), directory):
                if not path.is_dir():
                    created.append(path)
                    with _report_errors_for(path):
                        path.mkdir(exist_ok=True)
        yield
    except BaseException:
        for path in reversed(created):
            with suppress(OSError):
                path.rmdir()
        raise


def _publish_files(temporary_paths: Mapping[Path, Path]) -> None:
    """Publish each file in order. On an exception, remove those published, in reverse order."""
    try:
        for path, temporary_path in temporary_paths.items():
            with _report_errors_for(path):
                _publish_file(temporary_path, path)
    except BaseException:
        with suppress(OSError):  # Stop at a file that stays: it may depend on the earlier ones.
            for path, temporary_path in reversed(list(temporary_paths.items())):
                is_renamed = not _exists(temporary_path)
                if _exists(path) and (is_renamed or path.samefile(temporary_path)):
                    path.unlink()
        raise


def _publish_file(temporary_path: Path, path: Path) -> None:
    """Give the complete file its name. Unlike a rename, a hard link fails if the name exists."""
    try:
        path.hardlink_to(temporary_path)
    except OSError:  # The name exists, or the file system has no hard links, as on a USB stick.
        _check_unused(path)
        temporary_path.rename(path)


@contextmanager
def _stage_directory(path: Path) -> Iterator[Path]:
    """Yield an empty hidden directory, and rename it to `path` if the block succeeds."""
    with _report_errors_for(path), _reserve_temporary_path(path.parent) as staging_directory:
        staging_directory.mkdir()
        yield staging_directory
        _check_unused(path)
        staging_directory.rename(path)


@contextmanager
def _reserve_temporary_path(directory: Path) -> Iterator[Path]:
    """Yield an unused hidden path in `directory`, and remove whatever is left there afterwards."""
    temporary_path = directory / f".rf-teach-{os.urandom(8).hex()}.tmp"
    try:
        yield temporary_path
    finally:
        with suppress(OSError):  # A leftover is harmless, and must not mask the write's outcome.
            if temporary_path.is_dir():
                shutil.rmtree(temporary_path)
            else:
                temporary_path.unlink()


@contextmanager
def _report_errors_for(path: Path) -> Iterator[None]:
    """Raise an operating system error again with `path` as its file name."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        message = tr(ERROR_MESSAGES.get(error.errno, "")) or error.strerror
        raise OSError(error.errno, message, str(path)) from None


def _write_and_sync(path: Path, content: bytes, mode: int) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _check_unused(path: Path) -> None:
    if _exists(path):
        message = tr("{path} already exists, and is never replaced. Use another name.", path=path)
        raise FileExistsError(message)


def _exists(path: Path) -> bool:
    """Return whether the name is taken. `Path.exists` would report any error as False."""
    try:
        path.lstat()
    except FileNotFoundError:
        return False
    return True
