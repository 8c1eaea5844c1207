"""Each write is all or nothing, and its retry works, whichever system call is interrupted."""

import errno
import io
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

import rf_teach as rf
from rf_teach import filesystem, launch
from rf_teach.launch import copies, lab

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, SIGKILL and file modes")
# The child only writes files, and takes no lock that another thread could hold.
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")

WRITING_CALLS = {"mkdir", "link", "rename", "replace", "unlink", "rmdir", "chmod", "fsync"}
OTHER_CALLS = {"open", "write", "flush", "close", "__exit__", "stat", "lstat", "fstat", "scandir"}
STUDENTS = ["Ada", "Bo"]
OUTPUT = Path("output")
KEY = OUTPUT / "keys/week_1.json"
NOTEBOOKS = OUTPUT / "class/week_1"


def is_system_call(function, frame):
    """Match any call that changes the disk, and every other one made under filesystem.py."""
    is_file_method = isinstance(function.__self__, io.IOBase)
    if not (is_file_method or function.__module__ in (os.name, "_io")):
        return False
    if function.__name__ not in OTHER_CALLS:
        return function.__name__ in WRITING_CALLS
    while frame and frame.f_code.co_filename != filesystem.__file__:
        frame = frame.f_back
    return frame is not None


@contextmanager
def inject_fault(fault, index, events):
    """Call `fault` at the system call event `index`. Yield a list that then holds its name."""
    injected = []
    counter = count()

    def profile(frame, event, function):
        if event in events and is_system_call(function, frame) and next(counter) == index:
            injected.append(function.__name__)
            fault()

    sys.setprofile(profile)
    try:
        yield injected
    finally:
        sys.setprofile(None)


def raise_disk_full():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), ".rf-teach-0.tmp")


def raise_interrupt():
    raise KeyboardInterrupt


def run_with_full_disk(write, index):
    """Return whether the fault was injected, as the next two functions do."""
    try:
        with inject_fault(raise_disk_full, index, ["c_call"]) as injected:
            write()
    except (OSError, SystemExit) as error:
        assert "No space left" in str(error)
        assert ".tmp" not in str(error) and OUTPUT.name in str(error)
    return bool(injected)


def run_with_interrupt(write, index):
    events = ["c_call", "c_return"]
    with suppress(KeyboardInterrupt), inject_fault(raise_interrupt, index, events) as injected:
        write()
    return bool(injected)


def run_with_kill(write, index):
    child_id = os.fork()
    if child_id == 0:
        try:
            with inject_fault(partial(signal.raise_signal, signal.SIGKILL), index, ["c_call"]):
                write()
            os._exit(0)
        finally:
            os._exit(1)
    exit_code = os.waitstatus_to_exitcode(os.waitpid(child_id, 0)[1])
    assert exit_code in (0, -signal.SIGKILL)
    return exit_code != 0


def read_output():
    """Return the content of each file in OUTPUT that is not temporary."""
    files = {}
    for path in OUTPUT.rglob("*"):
        if path.is_file() and not any(part.endswith(".tmp") for part in path.parts):
            is_workbook = path.suffix == ".xlsx"  # Its bytes hold the time of writing.
            files[path] = (
                pd.read_excel(path, engine="openpyxl").to_json()
                if is_workbook
                else path.read_bytes()
            )
    return files


def iter_interruptions(run, write):
    """Yield after each interrupted `write`, which starts from the same files every time."""
    shutil.copytree(OUTPUT, "initial")
    for index in count():
        shutil.rmtree(OUTPUT)
        shutil.copytree("initial", OUTPUT)
        if not run(write, index):
            break
        yield
    assert index > 5


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    OUTPUT.mkdir()


@pytest.fixture(
    params=[run_with_full_disk, run_with_interrupt, pytest.param(run_with_kill, marks=posix_only)]
)
def run(request):
    return request.param


def prepare_table(monkeypatch):
    return partial(rf.save_table, pd.DataFrame({"x": [1, 2]}), OUTPUT / "table.xlsx")


def prepare_diagram(monkeypatch):
    diagram = rf.draw_tree(rf.ID3Classifier().fit([["a"], ["b"]], [0, 1]))
    return partial(diagram.save, OUTPUT / "tree.svg")


def prepare_plot_over_existing_file(monkeypatch):
    (OUTPUT / "plot.png").write_text("old")
    plot, axes = rf.plot.figure("An empty plot", size=(40, 40))
    axes.remove()
    return partial(plot.save, OUTPUT / "plot.png", overwrite=True)


def prepare_directory(monkeypatch):
    return partial(filesystem.write_directory, OUTPUT / "results", {"a": b"1", "b/c": b"2"})


def prepare_worksheet(monkeypatch):
    return partial(rf.worksheet(1, topics=[1]).save, OUTPUT / "week/1")


def prepare_set_without_hard_links(monkeypatch):
    def link(source, destination):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", link)
    (OUTPUT / "saved").write_text("0")
    files = {OUTPUT / "saved": b"0", OUTPUT / "a": b"1", OUTPUT / "b/c": b"2"}
    return partial(filesystem.save_new, files)


def prepare_grades(monkeypatch):
    rf.homework(STUDENTS, "submissions", key="key.json", topics=["entropy"], seed=1)
    return partial(rf.grade, "submissions", key="key.json", out=OUTPUT / "grades")


def prepare_seeded_homework(monkeypatch):
    return partial(rf.homework, STUDENTS, NOTEBOOKS, key=KEY, topics=["entropy"], seed=1)


@pytest.mark.parametrize(
    "prepare",
    [
        prepare_table,
        prepare_diagram,
        prepare_plot_over_existing_file,
        prepare_directory,
        prepare_worksheet,
        prepare_set_without_hard_links,
        prepare_grades,
        prepare_seeded_homework,
    ],
)
def test_write_is_all_or_nothing_and_retry_works(prepare, run, monkeypatch):
    write = prepare(monkeypatch)
    before = read_output()
    paths_before = set(OUTPUT.rglob("*"))
    shutil.copytree(OUTPUT, "backup")
    write()
    expected = read_output()
    assert expected != before
    shutil.rmtree(OUTPUT)
    Path("backup").rename(OUTPUT)

    for _ in iter_interruptions(run, write):
        actual = read_output()
        if actual == expected:
            continue
        if run is run_with_kill:  # It may leave part of a set, but no partial file.
            assert actual.items() <= before.items() | expected.items()
        else:
            assert (actual, set(OUTPUT.rglob("*"))) == (before, paths_before)
        write()
        assert read_output() == expected


def assert_notebooks_have_key(expected_count=None):
    paths = list(NOTEBOOKS.glob("*.ipynb"))
    assert expected_count in (None, len(paths))
    for path in paths:
        assert json.loads(path.read_bytes())["metadata"]["rf_teach"]["homework"] in KEY.read_text()


def test_homework_without_seed_resumes_and_keeps_every_saved_file(run):
    write = partial(rf.homework, STUDENTS, NOTEBOOKS, key=KEY, topics=["entropy"])
    for _ in iter_interruptions(run, write):
        assert_notebooks_have_key()
        saved = {
            path: content for path, content in read_output().items() if path.suffix != ".secret"
        }
        assert run is run_with_kill or len(saved) in (0, 3)
        if len(read_output()) != 3 or len(saved) != 3:
            write()
        assert_notebooks_have_key(len(STUDENTS))
        assert len(read_output()) == 3  # The secret is gone.
        assert saved.items() <= read_output().items()


@posix_only
def test_homework_key_and_secret_are_private_at_every_system_call(request):
    request.addfinalizer(partial(os.umask, os.umask(0)))
    modes = set()

    def record_modes(frame, event, function):
        if event == "c_return" and is_system_call(function, frame):
            modes.update(path.stat().st_mode for path in KEY.parent.rglob("*") if path.is_file())

    sys.setprofile(record_modes)
    try:
        rf.homework(STUDENTS, NOTEBOOKS, key=KEY, topics=["entropy"])
    finally:
        sys.setprofile(None)
    assert modes == {0o100600}


KILLED_HOMEWORK = f"""
import signal, sys
import rf_teach as rf

def kill_before_last_notebook(event, arguments):
    if event == "os.link" and str(arguments[1]).endswith("Bo.ipynb"):
        signal.raise_signal(signal.SIGKILL)

sys.addaudithook(kill_before_last_notebook)
rf.homework({STUDENTS}, {str(NOTEBOOKS)!r}, key={str(KEY)!r})
"""


@posix_only
def test_homework_resumes_in_another_process_and_never_replaces_an_edited_notebook():
    assert subprocess.run([sys.executable, "-c", KILLED_HOMEWORK]).returncode == -signal.SIGKILL
    [notebook] = NOTEBOOKS.glob("*.ipynb")
    content = notebook.read_bytes()
    notebook.write_bytes(content.replace(b"= ...", b"= 0.5"))
    before = read_output()
    for students in STUDENTS, ["Cy"]:
        with pytest.raises(FileExistsError, match="nothing was saved"):
            rf.homework(students, NOTEBOOKS, key=KEY)
        assert read_output() == before

    notebook.write_bytes(content)
    rf.homework(STUDENTS, NOTEBOOKS, key=KEY)
    assert_notebooks_have_key(len(STUDENTS))


def write_course(source):
    for name in "00_start_here.ipynb", "01_entropy.ipynb":
        outputs = [new_output("stream", text="42")]
        cell = new_code_cell(source, id=copies.compute_cell_id(source), outputs=outputs)
        nbformat.write(new_notebook(cells=[cell]), copies.LESSONS / name)


@pytest.mark.parametrize("is_upgrade", [False, True])
def test_launcher_leaves_only_whole_handouts_and_retry_completes_them(is_upgrade, run, monkeypatch):
    monkeypatch.setattr(copies, "LESSONS", Path("course").resolve())
    copies.LESSONS.mkdir()
    write_course("first")
    write = partial(launch.main, [str(OUTPUT / "lessons"), "--copy-only", "--no-outputs"])
    if is_upgrade:
        write()
        write_course("corrected")
    before = read_output()
    shutil.copytree(OUTPUT, "backup")
    write()
    expected = read_output()
    shutil.rmtree(OUTPUT)
    Path("backup").rename(OUTPUT)

    for _ in iter_interruptions(run, write):
        lessons = {path: text for path, text in read_output().items() if path.suffix == ".ipynb"}
        assert lessons.items() <= expected.items()
        assert before.keys() <= read_output().keys()
        # Once a lesson is there, the directory itself remembers --no-outputs.
        launch.main(write.args[0][:-1] if lessons else write.args[0])
        assert read_output() == expected


def test_chinese_settings_are_copied_whole_on_retry(run, monkeypatch):
    monkeypatch.setenv("JUPYTERLAB_SETTINGS_DIR", str(OUTPUT / "settings"))
    settings = {"theme": b"dark", "editor/font": b"large"}
    filesystem.write_directory(OUTPUT / "settings", settings)
    settings[lab.LOCALE_SETTING] = b'{"locale": "zh_CN"}'
    expected = read_output() | {OUTPUT / "settings-zh" / n: text for n, text in settings.items()}

    for _ in iter_interruptions(run, lab.chinese_settings):
        assert read_output().items() <= expected.items()
        lab.chinese_settings()
        assert read_output() == expected
