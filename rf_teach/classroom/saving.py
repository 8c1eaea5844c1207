"""Save a homework so that an interrupted call can resume."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from rf_teach.filesystem import save_new
from rf_teach.language import tr


def get_homework_secret(key_path: Path) -> str:
    """Return the random secret for a homework that has no seed.

    It is new, unless a killed `save_homework` left one. The same secret generates the same files,
    so the retry completes that homework, and any notebook already handed out keeps its key.

    Raises
    ------
    FileExistsError
        If `key_path` is the key of a homework that was saved completely.
    """
    secret_path = _get_secret_path(key_path)
    if secret_path.exists():
        return secret_path.read_text(encoding="utf-8")
    if key_path.exists():
        message = tr(
            "{path} already exists, and is never replaced. Use another name.", path=key_path
        )
        raise FileExistsError(message)
    return secrets.token_hex(16)


def save_homework(
    key_path: Path, key_content: bytes, notebooks: Mapping[Path, bytes], secret: str | int
) -> None:
    """Save the key, which only its owner can read, and then the notebooks.

    A `secret` from `get_homework_secret` is stored beside the key until the last notebook is
    saved. An integer seed is not stored, since the retry passes it again.
    """
    secret_path = _get_secret_path(key_path)
    private_files = {key_path: key_content}
    if isinstance(secret, str):
        private_files = {secret_path: secret.encode(), key_path: key_content}
    save_new({**private_files, **notebooks}, private=private_files)
    with suppress(OSError):  # The homework is complete, and the secret is as private as the key.
        secret_path.unlink()


def _get_secret_path(key_path: Path) -> Path:
    return key_path.with_name(f".{key_path.name}.secret")
