"""Build the Chinese edition from the English one and its catalogues. See docs/contributing.md."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LANGUAGE = "zh"
