"""In a real JupyterLab, lesson 12 works on an upload after Run All and after a restart."""

import shutil
from pathlib import Path

import book
import lab
import pandas as pd
import pytest
from playwright.sync_api import expect

import rf_teach as rf

LESSON = Path(__file__).parents[2] / "notebooks" / "12_your_own_data.ipynb"
UPLOAD_TIMEOUT_MS = 60_000


@pytest.fixture(scope="module")
def lesson_directory(tmp_path_factory):
    lessons = tmp_path_factory.mktemp("home") / "lessons"
    lessons.mkdir()
    shutil.copy(LESSON, lessons)
    return lessons


@pytest.fixture(scope="module")
def page(lesson_directory):
    book.warm_up_caches()
    with lab.serve_home(lesson_directory.parent) as (address, token), lab.open_browser() as page:
        lab.open_notebook(page, address, token, LESSON.name)
        lab.run_all_cells(page)
        assert lab.get_errors(page) == []
        yield page


def find_caption(page):
    return lab.find_explorers(page)[0].locator(".rf-caption")


def upload_table(page, name, table):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload a file").click()
    content = table.to_csv(index=False).encode()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})
    expect(find_caption(page)).to_contain_text(name, timeout=UPLOAD_TIMEOUT_MS)


def select_option(page, menu, label):
    lab.find_explorers(page)[0].get_by_label(menu).select_option(label=label)
    lab.wait_until_idle(page)


def run_lesson(page, lesson_directory):
    """Run all cells. Return the saved report and predictions, or None if nothing is saved."""
    earlier_results = set(lesson_directory.glob("results_*"))
    lab.run_all_cells(page)
    for results in set(lesson_directory.glob("results_*")) - earlier_results:
        report = (results / "report.txt").read_text(encoding="utf-8")
        return report, pd.read_excel(results / "predictions.xlsx", engine="openpyxl")


def test_upload_and_target_persist_across_run_all_and_restart(page, lesson_directory):
    upload_table(page, "企鹅.csv", rf.datasets.penguins())
    select_option(page, "Target", "sex")
    first_report, first = run_lesson(page, lesson_directory)
    assert first_report.startswith("uploads/企鹅.csv: we predict 'sex'")
    assert first["sex"].isna().sum() == 11
    assert first["predicted sex"].notna().all()

    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    lab.wait_until_idle(page)
    second_report, second = run_lesson(page, lesson_directory)
    assert second_report == first_report
    assert second.equals(first)
    assert lab.get_errors(page) == []


def test_rejected_upload_stops_run_all_until_menu_resolves_it(page, lesson_directory):
    days = [f"0{i % 9 + 1}/04/2024" for i in range(60)]
    upload_table(
        page, "days.csv", pd.DataFrame({"day": days, "late": [day > "05" for day in days]})
    )
    expect(find_caption(page)).to_contain_text("was not read")
    expect(find_caption(page)).to_be_in_viewport()
    assert lab.read_images(lab.find_explorers(page)[0]) == []
    assert run_lesson(page, lesson_directory) is None

    select_option(page, "Date order", "day first")
    assert len(lab.read_images(lab.find_explorers(page)[0])) == 1
    _, saved = run_lesson(page, lesson_directory)
    assert set(saved["day"].dt.month) == {4}
    assert saved["predicted late"].equals(saved["late"])
    assert lab.get_errors(page) == []
