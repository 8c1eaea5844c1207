"""The learner's copies of the lessons. Files are added to their directory, never overwritten."""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from rf_teach.filesystem import write_file
from rf_teach.language import LANGUAGES, tr
from rf_teach.launch.handouts import FOLD_START, build_handout
from rf_teach.launch.manifest import (
    MANIFEST_NAME,
    Manifest,
    is_newer_format,
    parse_manifest,
    read_stored_fields,
    save_manifest,
)
from rf_teach.launch.notebooks import LESSONS, Cell, parse_notebook
from rf_teach.migrations import LESSON_FINGERPRINTS_0_1

# Installed copies of hub/jupyterhub_config.py import both of these names.
FIRST_LESSON = "00_start_here.ipynb"
FOLDERS = {"en": "my_lessons", "zh": "my_lessons_zh"}


class LessonCopyError(Exception):
    """The lessons cannot be copied to the chosen directory."""


@dataclass
class CopyReport:
    """How many files were copied and kept, and the names given to newer versions."""

    copied_count: int = 0
    kept_count: int = 0
    newer_names: list[str] = field(default_factory=list)


def list_originals(language: str) -> dict[str, Path]:
    """Return an edition's files, by their names in a learner's directory."""
    root = LESSONS if language == "en" else LESSONS / language
    names = [path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file()]
    return {
        name.as_posix(): root / name
        for name in names
        if name.parts[0] not in LANGUAGES
        and not any(part.startswith((".", "__")) for part in name.parts)
    }


def find_default_directory(language: str | None) -> Path:
    """Return the lessons directory that contains the working directory, or else a new one."""
    parent = Path.cwd().resolve()
    for directory in parent, *parent.parents:
        if directory.is_relative_to(LESSONS):
            parent = LESSONS.parent
        elif is_lessons_directory(directory):
            if language is None or language == read_manifest(directory).language:
                return directory
            parent = directory.parent
            break
    return parent / FOLDERS[language or "en"]


def is_lessons_directory(directory: Path) -> bool:
    """Return whether `directory` has a manifest, or most of release 0.1's files."""
    names = {path.name for path in directory.glob("*")}
    first_release_names = set(LESSON_FINGERPRINTS_0_1)
    return MANIFEST_NAME in names or len(names & first_release_names) > len(first_release_names) / 2


def read_manifest(directory: Path, default_language: str = "en") -> Manifest:
    """Return the manifest of `directory`. A lost or damaged one is inferred from its lessons."""
    stored = read_stored_fields(directory)
    if manifest := parse_manifest(stored):
        return manifest

    def count_shared_cells(language: str) -> int:
        return sum(
            len(set(read_sources(directory / name)) & set(read_sources(original)))
            for name, original in list_originals(language).items()
        )

    lessons = [directory / name for name in list_originals("en") if name.endswith(".ipynb")]
    has_lessons = any(path.exists() for path in lessons)
    language = max(LANGUAGES, key=count_shared_cells) if has_lessons else default_language
    has_outputs = stored.get("outputs") is not False and not has_handouts(directory, lessons)
    return Manifest(language, has_outputs)


def has_handouts(directory: Path, lessons: list[Path]) -> bool:
    """Return whether `lessons`, or newer versions beside them, were copied with --no-outputs."""
    cells = [cell for path in lessons for copy in list_versions(path) for cell in read_cells(copy)]
    if any(FOLD_START in cell.source for cell in cells):
        return True
    # Release 0.2 folded nothing. Without its manifest file, these could be any downloaded lessons.
    is_stripped = bool(cells) and not any(cell.outputs for cell in cells)
    return is_stripped and (directory / MANIFEST_NAME).exists()


def open_manifest(directory: Path, language: str | None) -> Manifest:
    """Return the manifest of `directory`, if the edition `language` (or its own) can go there."""
    manifest = read_manifest(directory, language or "en")
    if directory.is_relative_to(LESSONS):
        message = tr("{path} is among the course's originals. Name another directory for copies.")
    elif is_newer_format(read_stored_fields(directory)):
        message = tr("{path} was made by a newer rf-teach. Upgrade, or name another directory.")
    elif language not in (None, manifest.language):
        message = tr("{path} holds the lessons in another language. Name another directory.")
    elif not list_originals(manifest.language):
        message = tr("This copy of the course has no lessons in that language.")
    else:
        return manifest
    raise LessonCopyError(message.format(path=directory))


def update_copies(directory: Path, manifest: Manifest) -> CopyReport:
    """Copy the files that `directory` lacks, and put each new version beside the older one."""
    directory.mkdir(parents=True, exist_ok=True)
    save_manifest(directory, manifest)  # If this run is interrupted, the next has its options.
    report = CopyReport()
    for name, original in list_originals(manifest.language).items():
        copy = directory / name
        fingerprint = compute_fingerprint(original)
        fingerprints = manifest.fingerprints.setdefault(name, [])
        if create_copy(copy, original, manifest.has_outputs):
            report.copied_count += 1
        else:
            report.kept_count += 1
            if not fingerprints:
                fingerprints.append(infer_fingerprint(copy, original))
            if fingerprint not in fingerprints:
                newer = create_version(copy, original, len(fingerprints) + 1, manifest.has_outputs)
                report.newer_names.append(newer.relative_to(directory).as_posix())
        if fingerprint not in fingerprints:
            fingerprints.append(fingerprint)
    save_manifest(directory, manifest)
    return report


def create_copy(copy: Path, original: Path, has_outputs: bool) -> bool:
    """Copy `original` to `copy`, unless that name is taken. Return whether it was copied."""
    if copy.exists(follow_symlinks=False):
        return False
    copy.parent.mkdir(parents=True, exist_ok=True)
    write_file(copy, build_content(original, has_outputs))
    return True


def create_version(copy: Path, original: Path, number: int, has_outputs: bool) -> Path:
    """Copy `original` beside `copy` as version `number`, or the next unused. Return its path."""
    content = build_content(original, has_outputs)
    while True:
        path = copy.with_stem(f"{copy.stem}.v{number}")
        is_saved = path.is_file() and path.read_bytes() == content  # By an interrupted run.
        if is_saved or create_copy(path, original, has_outputs):
            return path
        number += 1


def build_content(original: Path, has_outputs: bool) -> bytes:
    """Return the content of a copy of `original`: a lesson without outputs is a handout."""
    content = original.read_bytes()
    return build_handout(content) if original.suffix == ".ipynb" and not has_outputs else content


def compute_fingerprint(path: Path) -> str:
    """Return a hash that names a file's version. It ignores line endings and stored outputs."""
    is_notebook = path.suffix == ".ipynb"
    content = json.dumps(read_sources(path)).encode() if is_notebook else path.read_bytes()
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:12]


def list_versions(copy: Path) -> list[Path]:
    """Return the files among `copy` and the newer versions beside it, such as 05_cart.v2.ipynb."""
    paths = [copy, *copy.parent.glob(f"{copy.stem}.v*{copy.suffix}")]
    return [path for path in paths if path.is_file()]


def infer_fingerprint(copy: Path, original: Path) -> str:
    """Return the version of a copy that the manifest omits: the current one, if its cells match."""
    if any(is_copy_of(path, original) for path in list_versions(copy)):
        return compute_fingerprint(original)
    return LESSON_FINGERPRINTS_0_1.get(copy.name, "unknown")


def is_copy_of(copy: Path, original: Path) -> bool:
    """Return whether `copy` has each cell of `original`, edited by the learner or not."""
    if original.suffix != ".ipynb":
        return compute_fingerprint(copy) == compute_fingerprint(original)
    cells = read_cells(copy)
    sources = {cell.source for cell in cells}
    ids = {cell.id for cell in cells}
    return all(
        source in sources or compute_cell_id(source) in ids for source in read_sources(original)
    )


def compute_cell_id(source: str, repeat: int = 1) -> str:
    """Return the id of a lesson's cell: a hash of its source, which editing the cell keeps."""
    return sha256(f"{repeat} {source}".encode()).hexdigest()[:8]


def read_sources(path: Path) -> list[str]:
    """Return the source of each cell of the notebook `path`."""
    return [cell.source for cell in read_cells(path)]


def read_cells(path: Path) -> list[Cell]:
    """Return the cells of the notebook `path`. A missing or damaged file has none."""
    try:
        return parse_notebook(path.read_bytes()).cells
    except OSError, ValueError:
        return []
