"""Run both editions under strict nbval: every text and table must equal the stored one."""

import re
import shutil
import tempfile

import book
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell
from nbval.plugin import IPyNbCell, IPyNbFile

# Text that differs between runs with the same result, and its replacement.
SANITIZE_PATTERNS = {r"(?<= at )0x[0-9a-fA-F]+": "ADDRESS"}

# Running a cell fires none of a widget's callbacks, so this code runs after a lesson's last cell.
CHANGE_EVERY_CONTROL = """
import gc

from ipywidgets import Checkbox

from rf_teach.widgets import Dropdown, Explorer

explorers = [instance for instance in gc.get_objects() if issubclass(type(instance), Explorer)]
for explorer in explorers:
    for control in explorer.controls.values():
        if isinstance(control, Dropdown) and not control.disabled:
            control.index = (control.index + 1) % len(control.labels)
        elif isinstance(control, Checkbox) and not control.disabled:
            control.value = not control.value
"""


def extract_text(html):
    """Return the text of `html`, with one line per table row and the alt text of each image."""
    document = BeautifulSoup(html, "html.parser")
    for tag in document.select("style, script, svg"):
        tag.extract()
    for tag in document.select("img"):
        tag.replace_with(tag.get("alt", ""))
    for tag in document.select("td, th"):
        tag.append(" | ")
    text = document.get_text().replace("| \n", "| ")
    return re.sub(r"\s*\n\s*", "\n", text).strip()


def strip_markup(outputs):
    """Return a copy of `outputs` without markup, which depends on Graphviz and the fonts."""
    outputs = book.filter_portable_outputs(outputs)
    for output in outputs:
        data = output.get("data", {})
        data.pop("image/svg+xml", None)
        if "text/html" in data:
            data["text/html"] = extract_text(data["text/html"])
    return outputs


class LessonCell(IPyNbCell):
    def compare_outputs(self, test, ref, skip_compare=None):
        return super().compare_outputs(strip_markup(test), strip_markup(ref), skip_compare)

    def runtest(self):
        super().runtest()
        # nbval passes a cell that has never been run, whatever it outputs.
        if self.options["check"] and self.cell.source and self.cell.execution_count is None:
            self.raise_cell_error("No stored output. Run: python3 run.py tools/book.py refresh")


class LessonFile(IPyNbFile):
    def collect(self):
        for item in super().collect():
            yield LessonCell.from_parent(
                self, name=item.name, cell_num=item.cell_num, cell=item.cell, options=item.options
            )
        yield LessonCell.from_parent(
            self,
            name="Controls",
            cell_num=sum(cell.cell_type == "code" for cell in self.nb.cells),
            cell=new_code_cell(CHANGE_EVERY_CONTROL),
            options={"check": False, "skip": False, "check_exception": False},
        )

    def setup(self):
        super().setup()
        self.sanitize_patterns.update(SANITIZE_PATTERNS)
        # The kernel runs in a copy of the directory, so files that the lesson saves are discarded.
        self.scratch_directory = tempfile.TemporaryDirectory()
        working_directory = self.scratch_directory.name
        shutil.copytree(self.path.parent, working_directory, dirs_exist_ok=True)
        self.kernel.kc.execute(f"__import__('os').chdir({working_directory!r})", silent=True)

    def teardown(self):
        super().teardown()
        self.scratch_directory.cleanup()


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path, parent):
    """Replace nbval's collector with `LessonFile`."""
    collectors = yield
    return [
        LessonFile.from_parent(parent, path=file_path) if isinstance(item, IPyNbFile) else item
        for item in collectors
    ]


def pytest_runtestloop(session):
    """Fill the caches before any lesson runs, so that no cell waits or prints a message."""
    if any(isinstance(item, LessonCell) for item in session.items):
        book.warm_up_caches()


def pytest_configure(config):
    """Under pytest-xdist, keep a lesson's cells in one worker and in order."""
    if getattr(config.option, "dist", "no") in ("load", "worksteal"):
        config.option.dist = "loadfile"


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Compile once before the workers start, instead of once in each."""
    book.warm_up_caches()
