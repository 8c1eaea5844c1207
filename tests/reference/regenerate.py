"""Run Weka and rpart again on the committed tables, and rewrite the cases.

    python3 run.py tests/reference/regenerate.py

Needs a JDK and Debian's r-cran-rpart, r-cran-jsonlite and weka.
"""

import json
from pathlib import Path

from generate import oracle

DIRECTORY = Path(__file__).parent
ANNOTATION_KEYS = ("differs_by", "exempt_rows", "cptable_exact")  # not produced by the programs


def create_job_for_case(case):
    kind = next(kind for kind in ("rpart", "j48", "id3") if kind in case["program"].lower())
    train_path = DIRECTORY / "tables" / case["table"]
    test_path = DIRECTORY / "tables" / case["test_table"]
    categorical = case["categorical"] + ([case["target"]] if case["classes"] else [])
    job = oracle.create_job(
        kind,
        train_path,
        case["target"],
        test_path,
        case["features"],
        categorical,
        **case["options"],
    )
    for name in case["options"].get("ordered", []):
        job["levels"][name] = case["levels"][name]
    return job


if __name__ == "__main__":
    paths = sorted((DIRECTORY / "cases").glob("*.json"))
    old_cases = [json.loads(path.read_text(encoding="utf-8")) for path in paths]
    new_cases = oracle.run_jobs([create_job_for_case(case) for case in old_cases])
    for path, old_case, new_case in zip(paths, old_cases, new_cases, strict=True):
        annotations = {key: old_case[key] for key in ANNOTATION_KEYS}
        oracle.save_case(new_case | annotations, path)
