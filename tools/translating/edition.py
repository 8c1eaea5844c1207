"""Build the Chinese edition from the catalogues: the .mo file, the lessons and the glossary."""

import re
import tomllib
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode
lazy import book  # It imports the Jupyter client, which only running a lesson needs.

from rf_teach.filesystem import write_file
from translating import LANGUAGE, ROOT, checks, lessons, po
from translating.catalogue import CATALOGUE_DIRECTORY, get_catalogue, list_catalogue_names
from translating.messages import TEXT, Message

RELATIVE_MO_PATH = Path(LANGUAGE, "LC_MESSAGES/rf_teach.mo")
MO_PATH = ROOT / "rf_teach/locale" / RELATIVE_MO_PATH
CACHE_DIRECTORY = ROOT / ".translation_cache"
HEADING_LINK_PATTERN = re.compile(r"\]\((\d\d_\w+\.ipynb)?#([^)\s]+)\)")


def write_output(path: Path, content: bytes) -> None:
    """Write or replace a generated file, and create its directory."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, content, overwrite=True)


def translate_headings(name: str) -> dict[str, str]:
    """Return the headings of lesson `name`, from English to Chinese."""
    catalogue = get_catalogue(name)
    return {
        message.english.lstrip("# "): catalogue.translate(message).lstrip("# ")
        for message in catalogue.entries
        if message.context == TEXT and message.english.startswith("#")
    }


def compile_catalogues(names: list[str] | None = None) -> bytes:
    """Return the .mo file: the package's messages, and the headings that progress reports show."""
    from rf_teach.exercises.registry import iter_exercises

    entries = []
    for name in names or list_catalogue_names():
        for message, entry in get_catalogue(name).entries.items():
            if not message.is_from_notebook:
                entries.append(entry)
        headings = translate_headings(name)
        for exercise in iter_exercises():
            if f"{exercise.lesson:02}" == name:
                message = Message(exercise.section, f"lesson {exercise.lesson}")
                chinese = headings.get(exercise.section, exercise.section)
                entries.append(po.build_entry(message, chinese))
    return po.compile_mo(entries)


def build_lesson(name: str) -> NotebookNode:
    """Return lesson `name` in Chinese, without outputs. Links follow the translated headings."""

    def translate_link(match: re.Match[str]) -> str:
        file_name = match[1] or ""
        headings = translate_headings(file_name[:2] or name)
        anchors = {english.replace(" ", "-"): chinese for english, chinese in headings.items()}
        anchor = anchors.get(unquote(match[2]), match[2]).replace(" ", "-")
        return f"]({file_name}#{anchor})"

    source_path = lessons.get_source_paths()[name]
    notebook = lessons.translate_lesson(source_path, get_catalogue(name).translate)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = HEADING_LINK_PATTERN.sub(translate_link, cell.source)
    return notebook


def build_glossary() -> str:
    source_path = lessons.get_source_paths()[lessons.GLOSSARY]
    return lessons.translate_glossary(source_path, get_catalogue(lessons.GLOSSARY).translate)


def run_lesson(notebook: NotebookNode, name: str) -> Path | None:
    """Run `notebook` in a cache directory. Return its path there, or None if it failed."""
    source_paths = lessons.get_source_paths()
    directory = CACHE_DIRECTORY / name
    for source_path in source_paths.values():  # Lesson 0 counts the exercises of its neighbors.
        write_output(directory / source_path.name, source_path.read_bytes())
    path = directory / source_paths[name].name
    book.normalize_notebook(notebook)
    write_output(path, nbformat.writes(notebook).encode())
    return path if book.refresh_notebooks([path]) else None


def compute_fingerprint(name: str) -> bytes:
    """Return a hash of the built lesson `name` and of the inputs that it is built from."""
    source_path = lessons.get_source_paths()[name]
    shared_names = [other for other in list_catalogue_names() if not other.isdecimal()]
    parts = [
        source_path.read_bytes(),
        lessons.get_translation_path(source_path).read_bytes(),
        compile_catalogues([name, *shared_names]),
        *(cell.source.encode() for cell in build_lesson(name).cells),
    ]
    return sha256(b"\0".join(parts)).digest()


def update_lesson(name: str, force: bool) -> list[str]:
    """Run and write lesson `name` if its inputs have changed or `force` is set. Return errors."""
    output_path = lessons.get_translation_path(lessons.get_source_paths()[name])
    stamp_path = CACHE_DIRECTORY / f"{name}.stamp"
    is_built = output_path.exists() and stamp_path.exists()
    if force or not is_built or stamp_path.read_bytes() != compute_fingerprint(name):
        executed_path = run_lesson(build_lesson(name), name)
        if executed_path is None:
            return [f"{name} did not run."]
        write_output(output_path, executed_path.read_bytes())
        write_output(stamp_path, compute_fingerprint(name))
    return check_outputs(name, output_path)


def preview_lesson(name: str) -> Path | None:
    """Run lesson `name` from the .po files, as `run_lesson` does. No committed file changes."""
    locale_directory = CACHE_DIRECTORY / f"{name}.locale"
    write_output(locale_directory / RELATIVE_MO_PATH, compile_catalogues())
    notebook = build_lesson(name)
    setup = f"import rf_teach.language\nrf_teach.language.CATALOGUES = {str(locale_directory)!r}\n"
    first_cell = lessons.get_first_code_cell(notebook)
    first_cell.source = setup + first_cell.source
    return run_lesson(notebook, name)


def check_outputs(name: str, translation_path: Path) -> list[str]:
    """Return an error for each cell of a built lesson whose numbers differ from the English."""
    differences = tomllib.loads((CATALOGUE_DIRECTORY / "differences.toml").read_text("utf-8"))
    english = nbformat.read(lessons.get_source_paths()[name], as_version=4)
    chinese = nbformat.read(translation_path, as_version=4)
    errors = checks.compare_outputs(english, chinese, exempt=list(differences.get(name, {})))
    return [f"{name} {error}" for error in errors]
