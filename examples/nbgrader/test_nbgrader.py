"""nbgrader grades code with `rf.check`. This needs nbgrader, so it is not in the default suite.

python3 run.py --group grader pytest examples/nbgrader/test_nbgrader.py
"""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat

ENTROPY = "p = labels.value_counts(normalize=True); return -(p * np.{log}(p)).sum()"
MAJORITY_FRACTION = "labels.isin(labels.mode()[:1]).mean()"
GENERATED_STUDENTS = {
    "right": [ENTROPY.format(log="log2"), f"return 1 - {MAJORITY_FRACTION}"],
    "nats": [ENTROPY.format(log="log"), f"return 1 - {MAJORITY_FRACTION}"],
    "accuracy": [ENTROPY.format(log="log2"), f"return {MAJORITY_FRACTION}"],
    "untouched": [],
}


def test_autograde_gives_expected_scores_and_diagnosis(tmp_path):
    def run_nbgrader(*arguments):
        subprocess.run([sys.executable, "-m", "nbgrader", *arguments], cwd=tmp_path, check=True)

    shutil.copytree(Path(__file__).parent / "source", tmp_path / "source")
    run_nbgrader("generate_assignment", "entropy")
    released = (tmp_path / "release/entropy/entropy.ipynb").read_text(encoding="utf-8")
    assert "value_counts" not in released

    for student, bodies in GENERATED_STUDENTS.items():
        notebook = nbformat.reads(released, 4)
        solution_cells = [cell for cell in notebook.cells if cell.metadata.nbgrader.solution]
        for cell, body in zip(solution_cells, bodies, strict=False):
            cell.source = cell.source.replace("raise NotImplementedError()", body)
        submission_directory = tmp_path / "submitted" / student / "entropy"
        submission_directory.mkdir(parents=True)
        nbformat.write(notebook, submission_directory / "entropy.ipynb")
    run_nbgrader("autograde", "entropy")
    run_nbgrader("export")

    with open(tmp_path / "grades.csv", newline="") as file:
        scores = {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}
    assert scores == {"right": 4, "nats": 2, "accuracy": 2, "untouched": 0}
    graded_notebook = nbformat.read(tmp_path / "autograded/accuracy/entropy/entropy.ipynb", 4)
    assert "That is the share that is right." in graded_notebook.cells[-1].outputs[-1].evalue
