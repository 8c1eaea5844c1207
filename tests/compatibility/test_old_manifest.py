"""A lessons directory from release 0.3.0 is upgraded whole.

The sample is the .rf-teach.json that `rf-teach --copy-only --no-outputs` wrote in that release.
"""

import json
import shutil
from pathlib import Path

import nbformat

from rf_teach import launch
from rf_teach.launch import copies
from rf_teach.launch.manifest import MANIFEST_NAME, Manifest, save_manifest

SAMPLE = Path(__file__).with_name("manifest_0.3.json")
FINGERPRINTS = json.loads(SAMPLE.read_bytes())["given"]


def test_read_manifest_reads_every_field(tmp_path):
    shutil.copy(SAMPLE, tmp_path / MANIFEST_NAME)
    assert copies.read_manifest(tmp_path) == Manifest("en", False, FINGERPRINTS)


def test_save_manifest_writes_the_same_format(tmp_path):
    save_manifest(tmp_path, Manifest("en", False, FINGERPRINTS))
    assert (tmp_path / MANIFEST_NAME).read_text() == SAMPLE.read_text()


def test_launcher_adds_handouts_of_changed_lessons_and_keeps_learners_files(tmp_path):
    shutil.copy(SAMPLE, tmp_path / MANIFEST_NAME)
    for name in FINGERPRINTS:
        (tmp_path / name).write_text("my work")
    launch.main([str(tmp_path), "--copy-only"])

    originals = copies.list_originals("en")
    for name, [fingerprint] in FINGERPRINTS.items():
        copy = tmp_path / name
        is_changed = copies.compute_fingerprint(originals[name]) != fingerprint
        assert copy.read_text() == "my work"
        assert copy.with_stem(f"{copy.stem}.v2").exists() == is_changed
    cells = nbformat.read(tmp_path / "01_entropy.v2.ipynb", 4).cells
    assert not any(cell.get("outputs") for cell in cells)
