"""The rf-teach command serves the first lesson, requires a token, and the lesson runs."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import contextmanager

import lab
from translating.catalogue import CATALOGUE_DIRECTORY

from rf_teach.launch import copies
from rf_teach.launch.copies import FIRST_LESSON


@contextmanager
def launch_and_open_page(command, home):
    """Run `command` with Jupyter's directories under `home`, and yield a page on its server."""
    env = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    options = ["--port", "0", "--no-browser", "--expose-app-in-browser", *lab.OFFLINE_OPTIONS]
    with (home / "log").open("w") as log:
        server = subprocess.Popen([*command, *options], cwd=home, env=os.environ | env, stderr=log)
    try:
        address, token = lab.wait_for_address(server, home)
        assert address.startswith("http://127.0.0.1:")
        with lab.open_browser() as page:
            assert page.request.get(f"{address}api/contents").status == 403
            page.goto(f"{address}?token={token}")
            page.wait_for_function(lab.KERNEL_IS_IDLE)
            assert page.evaluate("jupyterapp.shell.currentWidget.context.path") == FIRST_LESSON
            yield page
    finally:
        server.terminate()
        server.wait(60)


def test_rf_teach_opens_runnable_first_lesson(tmp_path):
    # The user's own "python3" kernel spec, for another interpreter, must not be selected.
    kernel_spec = tmp_path / "DATA/kernels/python3/kernel.json"
    kernel_spec.parent.mkdir(parents=True)
    kernel_spec.write_text(
        json.dumps({"argv": ["false"], "display_name": "Old", "language": "python"})
    )

    executable = shutil.which("rf-teach", path=sysconfig.get_path("scripts"))
    with launch_and_open_page([executable], tmp_path) as page:
        lab.run_all_cells(page)
        assert lab.get_errors(page) == []
        assert page.get_by_text("Jupyter news").count() == 0
        kernels = [json.loads(path.read_text()) for path in tmp_path.glob("RUNTIME/kernel-*.json")]
        assert kernels
        assert all(kernel["curve_publickey"] for kernel in kernels)
    assert (tmp_path / "my_lessons" / FIRST_LESSON).is_file()


def test_language_zh_opens_chinese_lesson_and_menus(tmp_path):
    course = tmp_path / "course"
    (course / "zh").mkdir(parents=True)
    shutil.copy(copies.LESSONS / FIRST_LESSON, course / "zh")
    program = f"""
from pathlib import Path
from rf_teach import launch
launch.copies.LESSONS = Path({str(course)!r})
launch.main()
"""
    with launch_and_open_page(
        [sys.executable, "-c", program, "--language", "zh"], tmp_path
    ) as page:
        assert page.locator(".lm-MenuBar-itemLabel").first.inner_text() == "文件"
        # JupyterLab builds some labels from parts, so the catalogues are checked against its menus.
        catalogues = "".join(path.read_text("utf-8") for path in CATALOGUE_DIRECTORY.glob("*.po"))
        menu_items = set(re.findall("“(运行|内核) → (.+?)…?”", catalogues))
        assert menu_items
        for menu, item in menu_items:
            page.get_by_role("menubar").get_by_text(menu, exact=True).click()
            labels = page.locator(".lm-Menu-itemLabel").all_inner_texts()
            assert item in [label.rstrip("…") for label in labels]
            page.keyboard.press("Escape")
    assert (tmp_path / "my_lessons_zh" / FIRST_LESSON).is_file()
    assert list(tmp_path.glob("CONFIG/lab/user-settings/**/*-settings")) == []
