"""The hidden file in which a lessons directory records what has been copied to it."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from rf_teach.filesystem import write_file
from rf_teach.language import LANGUAGES

MANIFEST_NAME = ".rf-teach.json"
MANIFEST_VERSION = 1


@dataclass
class Manifest:
    """A directory's edition, whether its copies get outputs, and each file's versions so far."""

    language: str
    has_outputs: bool = True
    fingerprints: dict[str, list[str]] = field(default_factory=dict)


def read_stored_fields(directory: Path) -> dict[str, object]:
    """Return the JSON object in the manifest file, or an empty one if there is none to read."""
    try:
        stored = json.loads((directory / MANIFEST_NAME).read_bytes())
    except FileNotFoundError, NotADirectoryError, ValueError, RecursionError:
        return {}
    return stored if isinstance(stored, dict) else {}


def is_newer_format(stored: dict[str, object]) -> bool:
    """Return whether a later release wrote the fields `stored`."""
    version = stored.get("version")
    return isinstance(version, int) and version > MANIFEST_VERSION


def parse_manifest(stored: dict[str, object]) -> Manifest | None:
    """Return the manifest in `stored`, or None if a field is missing or has the wrong type."""
    match stored:
        case {
            "version": 1,
            "language": str(language),
            "outputs": bool(has_outputs),
            "given": dict(fingerprints),
        } if language in LANGUAGES and all(map(_is_string_list, fingerprints.values())):
            return Manifest(language, has_outputs, fingerprints)
    return None


def save_manifest(directory: Path, manifest: Manifest) -> None:
    """Write `manifest`, unless it is stored already: an up-to-date directory may be read-only."""
    if parse_manifest(read_stored_fields(directory)) == manifest:
        return
    stored = {
        "language": manifest.language,
        "outputs": manifest.has_outputs,
        "given": manifest.fingerprints,
        "version": MANIFEST_VERSION,
    }
    write_file(directory / MANIFEST_NAME, json.dumps(stored, indent=1).encode(), overwrite=True)


def _is_string_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
