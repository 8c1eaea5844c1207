"""Results and uploads are written completely or not at all, and the retry works."""

import errno
import json
import os
from pathlib import Path

import pandas as pd
import pytest

import rf_teach as rf
from rf_teach.project import uploads

TABLE = pd.DataFrame({"note": ["a", "b" * 40_000, "c"]}, index=[20240001, 20240007, 20240003])
PREDICTIONS = pd.DataFrame({"predicted y": [1.5, 2.5]}, index=[2, 1])
RECORD = {"file": "a.csv", "target": "y", "options": {}, "notebook": ""}


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_save_results_keeps_an_unnamed_index_and_a_long_cell():
    directory = rf.project.save_results(TABLE, PREDICTIONS, [], {})
    saved = pd.read_excel(directory / "predictions.xlsx", engine="openpyxl")
    assert saved["index"].tolist() == [20240003, 20240007]
    assert saved["predicted y"].tolist() == [1.5, 2.5]
    assert "".join(saved.filter(like="note").iloc[1]) == "b" * 40_000


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (lambda: rf.project.save_results(TABLE, PREDICTIONS, [], {}), "results_1"),
        (lambda: uploads.save_upload("a.csv", b"x,y"), "uploads/a.csv"),
    ],
)
def test_a_full_disk_leaves_nothing_and_the_retry_gets_the_same_name(write, expected, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", fail)
        write()
    assert list(Path().iterdir()) == []
    assert write() == Path(expected)


@pytest.mark.parametrize(
    "choices",
    [
        [],
        {"key": None},
        {"key": {}},
        *({"key": RECORD | {name: [1]}} for name in [*RECORD, "task", "test_file"]),
        {"key": RECORD | {"options": {"no_such_option": 1}}},
    ],
)
def test_choices_of_the_wrong_shape_are_damaged(choices):
    uploads.UPLOAD_DIRECTORY.mkdir()
    uploads.CHOICES_PATH.write_text(json.dumps({"version": 1, "choices": choices}))
    with pytest.raises(ValueError, match="is damaged"):
        uploads.load_selection("key")
