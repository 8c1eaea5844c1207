"""`rf.explore.your_table`: an upload persists as the table, or is rejected with a message."""

from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

import rf_teach as rf
from rf_teach.widgets.blitted_figure import BlittedFigure

LOAN_ROWS = "".join(f"{i * 7 % 30},{'好坏'[i % 2]}\n" for i in range(60))
LOANS_CSV = f"年龄,信用\n{LOAN_ROWS}".encode("utf-8-sig")
DATES_CSV = ("day,y\n" + "".join(f"0{i % 9 + 1}/04/2024,{i % 2}\n" for i in range(30))).encode()
DEFAULT_TABLE = pd.DataFrame({"x": [1.5, 2.5] * 10, "y": ["a", "b"] * 10})


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JPY_SESSION_NAME", "lesson.ipynb")


@pytest.fixture
def disable_rendering(monkeypatch):
    """Render no figure, which would take most of the time."""
    monkeypatch.setattr(BlittedFigure, "render", lambda _: None)


def run_lesson_cell():
    """Call your_table with the same arguments each time, as Run All does."""
    return rf.explore.your_table(DEFAULT_TABLE.copy(), "y")


def upload_file(explorer, name, content, control="upload"):
    file = {"name": name, "type": "", "size": len(content), "content": memoryview(content)}
    explorer.controls[control].value = [file | {"last_modified": datetime.now(UTC)}]
    return explorer.shown.caption


def test_upload_and_target_persist_when_cell_reruns():
    explorer = run_lesson_cell()
    assert list(Path().iterdir()) == []
    assert upload_file(explorer, "贷款.csv", LOANS_CSV).startswith("uploads/贷款.csv: 60 rows")
    assert (explorer.target, explorer.task) == ("信用", "classes")
    explorer.controls["target"].value = "年龄"
    reopened = run_lesson_cell()
    assert (reopened.name, reopened.target, reopened.task) == (
        "uploads/贷款.csv",
        "年龄",
        "numbers",
    )
    assert reopened.shown == explorer.shown


def test_changed_arguments_discard_stored_selection(disable_rendering):
    upload_file(run_lesson_cell(), "a.csv", LOANS_CSV)
    assert rf.explore.your_table(DEFAULT_TABLE, "x").table.equals(DEFAULT_TABLE)
    explorer = run_lesson_cell()
    assert explorer.table.equals(DEFAULT_TABLE)
    explorer.controls["file"].value = "a.csv"
    assert run_lesson_cell().name == "uploads/a.csv"
    explorer.controls["file"].value = None
    assert run_lesson_cell().table.equals(DEFAULT_TABLE)


def test_other_notebook_keeps_stored_selection(disable_rendering, monkeypatch):
    upload_file(run_lesson_cell(), "a.csv", LOANS_CSV)
    monkeypatch.setenv("JPY_SESSION_NAME", "other.ipynb")
    rf.explore.your_table(DEFAULT_TABLE, "x")
    assert run_lesson_cell().name == "uploads/a.csv"


def test_upload_never_overwrites_or_leaves_upload_directory(disable_rendering):
    explorer = run_lesson_cell()
    for name, content in ("a.csv", LOANS_CSV), ("../a.csv", DATES_CSV), ("a.csv", LOANS_CSV):
        upload_file(explorer, name, content)
    files = {path.as_posix(): path.read_bytes() for path in Path().rglob("*.csv")}
    assert files == {"uploads/a.csv": LOANS_CSV, "uploads/a (2).csv": DATES_CSV}


@pytest.mark.parametrize("content", [b"", b"%PDF-1.4", b"PK\x03\x04cut", b"a,a\n1,2\n"])
def test_rejected_upload_clears_chart_and_table(content):
    explorer = run_lesson_cell()
    assert upload_file(explorer, "bad.csv", content).startswith("uploads/bad.csv was not read.")
    assert explorer.frame_widget.is_error
    assert not explorer.frame_widget.html
    assert "<img" not in explorer.snapshot()["text/html"]
    with pytest.raises(ValueError, match="bad.csv was not read"):
        _ = run_lesson_cell().table


def test_rejected_upload_replaces_saved_snapshot(monkeypatch):
    display = Mock()
    monkeypatch.setattr("rf_teach.widgets.explorer.display", display)
    explorer = run_lesson_cell()
    explorer._ipython_display_()
    upload_file(explorer, "bad.csv", b"")
    explorer.frame_widget._handle_custom_msg({"idle": True}, [])
    snapshot = display.return_value.update.call_args.args[0]
    assert "bad.csv was not read" in snapshot["text/html"]
    assert "image/png" not in snapshot


def test_upload_is_rejected_if_it_cannot_be_saved():
    Path("uploads").write_text("a file of mine")
    explorer = run_lesson_cell()
    assert upload_file(explorer, "a.csv", LOANS_CSV).startswith("a.csv could not be kept")
    assert not explorer.frame_widget.html
    assert Path("uploads").read_text() == "a file of mine"


@pytest.mark.parametrize("is_uploaded", [True, False])
def test_date_order_menu_persists(disable_rendering, is_uploaded):
    Path("a.csv").write_bytes(DATES_CSV)
    create_explorer = (
        run_lesson_cell if is_uploaded else lambda: rf.explore.your_table("a.csv", "y")
    )
    explorer = create_explorer()
    if is_uploaded:
        upload_file(explorer, "a.csv", DATES_CSV)
    assert "Date order" in explorer.shown.caption
    assert explorer.frame_widget.is_error
    explorer.controls["day_first"].value = True
    assert not explorer.frame_widget.is_error
    assert explorer.target == "y"
    assert set(create_explorer().table["day"].dt.month) == {4}


def test_header_row_and_decimal_menus_set_read_options(disable_rendering):
    explorer = run_lesson_cell()
    upload_file(explorer, "a.csv", "".join(f"{i + 1},125;{i % 2}\n" for i in range(20)).encode())
    explorer.controls["header_row"].value = 0
    explorer.controls["decimal"].value = ","
    assert run_lesson_cell().table.iloc[:, 0].tolist() == [i + 1.125 for i in range(20)]


def test_reader_suggestion_is_offered_in_menu(disable_rendering, recwarn):
    explorer = run_lesson_cell()
    assert "unknown" in upload_file(explorer, "a.csv", LOANS_CSV + "unknown,好\n".encode())
    explorer.controls["other"].index = 1
    assert run_lesson_cell().table["年龄"].isna().sum() == 1
    assert not recwarn


def test_version_1_stored_selection_is_loaded(disable_rendering):
    Path("uploads").mkdir()
    Path("uploads/a.csv").write_bytes(DATES_CSV)
    Path("uploads/.choices.json").write_text(
        '{"version": 1, "choices": {"72faed5e8a44913d": {"file": "a.csv", "target": "y", '
        '"options": {"day_first": false}, "notebook": "lesson.ipynb"}}}'
    )
    assert set(rf.explore.your_table("mine.csv").table["day"].dt.day) == {4}
    Path("uploads/.choices.json").write_text('{"version": 2}')
    with pytest.raises(ValueError, match="Delete it"):
        run_lesson_cell()


def test_target_with_too_many_classes_is_rejected():
    explorer = rf.explore.your_table(target="name")
    assert "too many to be classes" in explorer.shown.caption
    assert not explorer.shown.figure
    with pytest.raises(ValueError, match="too many"):
        _ = explorer.task


def test_unknown_target_or_file_is_named_in_error():
    with pytest.raises(ValueError, match="no column 'Survived'"):
        rf.explore.your_table(target="Survived")
    Path("a.csv").write_bytes(LOANS_CSV)
    with pytest.raises(ValueError, match="no column 'age'"):
        _ = rf.explore.your_table("a.csv", "age").task
    with pytest.raises(ValueError, match="no file at .*b.csv"):
        _ = rf.explore.your_table("b.csv").table


def test_task_menu_persists_for_file_and_resets_with_target(disable_rendering):
    pd.DataFrame({"x": range(110), "rating": [*range(1, 12)] * 10}).to_csv("a.csv", index=False)
    explorer = rf.explore.your_table("a.csv")
    assert explorer.controls["task"].label == "regression"
    explorer.controls["task"].label = "classification"
    explorer = rf.explore.your_table("a.csv")
    assert (explorer.task, explorer.controls["task"].label) == ("classes", "classification")
    explorer.controls["target"].value = "x"
    assert explorer.task == "numbers"
    assert not explorer.frame_widget.is_error


def test_task_menu_suggests_argument_for_dataframe(disable_rendering):
    table = pd.DataFrame({"x": range(100), "rating": [*range(1, 11)] * 10})
    explorer = rf.explore.your_table(table)
    explorer.controls["task"].label = "regression"
    assert explorer.task == "numbers"
    assert "write task='numbers'" in explorer.shown.caption
    assert rf.explore.your_table(table, task="numbers").controls["task"].label == "regression"


@pytest.mark.parametrize(("answer", "new_count"), [("a row to predict", 5), ("a class", 0)])
def test_menu_resolves_na_in_target(disable_rendering, answer, new_count):
    explorer = run_lesson_cell()
    caption = upload_file(explorer, "a.csv", LOANS_CSV + b"31,NA\n" * 5)
    assert explorer.frame_widget.is_error
    assert "'NA' in 5 of 65 rows" in caption
    assert "“'NA' means”" in caption
    explorer.controls["labels_are_missing"].label = answer
    reopened = run_lesson_cell()
    assert len(rf.project.Study(reopened.table, reopened.target, reopened.task).new) == new_count


def test_menu_reads_sentinel_value_as_missing(disable_rendering):
    explorer = run_lesson_cell()
    upload_file(explorer, "a.csv", LOANS_CSV + "-200,好\n".encode() * 3)
    explorer.controls["other"].label = "missing=[-200]"
    assert run_lesson_cell().table["年龄"].isna().sum() == 3


def test_test_file_persists_shares_date_order_and_is_removable(disable_rendering):
    explorer = run_lesson_cell()
    upload_file(explorer, "train.csv", DATES_CSV)
    explorer.controls["day_first"].value = True
    upload_file(explorer, "test.csv", b"id,day\n7,03/05/2024\n8,04/05/2024\n", "test_upload")
    reopened = run_lesson_cell()
    assert reopened.name == "uploads/train.csv and uploads/test.csv"
    assert reopened.table.loc["test", "day"].dt.month.tolist() == [5, 5]
    reopened.controls["test_file"].label = "none"
    assert len(run_lesson_cell().table) == 30


def test_test_file_has_separate_options_menu(disable_rendering):
    Path("train.csv").write_bytes(DATES_CSV + b"25/04/2024,1\n")
    Path("test.csv").write_bytes(b"id,day\n7,03/05/2024\n8,04/05/2024\n")
    explorer = rf.explore.your_table("train.csv", test="test.csv")
    assert explorer.shown.caption.startswith("test.csv was not read.")
    assert "Read the test table with" in explorer.shown.caption
    explorer.controls["test_other"].label = "day_first=True"
    table = rf.explore.your_table("train.csv", test="test.csv").table
    assert table.loc["test", "day"].dt.month.tolist() == [5, 5]


def test_reading_options_outlast_an_edited_target_and_reach_the_report():
    Path("a.csv").write_bytes(LOANS_CSV + "-200,好\n".encode() * 3)
    rf.explore.your_table("a.csv", "信用").controls["other"].label = "missing=[-200]"
    for _ in range(2):
        table = rf.explore.your_table("a.csv", "年龄").table
        assert table["年龄"].isna().sum() == 3
    assert "read with missing=[-200]" in repr(rf.project.Study(table, "年龄"))


def test_a_menu_settles_text_in_a_numeric_column_of_the_test_file():
    Path("train.csv").write_bytes(LOANS_CSV)
    Path("test.csv").write_text("id,年龄\n1,3\n2,3+\n3,4+\n4,5\n", encoding="utf-8")
    explorer = rf.explore.your_table("train.csv", test="test.csv")
    assert "'3+' in data row 2" in explorer.shown.caption
    for label in "missing=['3+']", "missing=['3+', '4+']":
        explorer.controls["test_other"].label = label
    assert explorer.table.loc["test", "年龄"].isna().tolist() == [False, True, True, False]
