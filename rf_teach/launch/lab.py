"""Configure JupyterLab for the course.

Installed copies of the files in hub/ use the names `LARGEST_MESSAGE` and `chinese_settings`.
"""

import json
import os
import re
import sys
from argparse import SUPPRESS, ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from rf_teach.filesystem import copy_directory, write_file
from rf_teach.language import tr
from rf_teach.launch.copies import FIRST_LESSON

# jsonschema imports this optional module if it is installed, which takes a second. It validates
# only the format "iri", which Jupyter does not use. None in sys.modules makes the import fail.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

from jupyter_server import serverapp  # noqa: E402
from jupyterlab.commands import get_user_settings_dir  # noqa: E402
from jupyterlab.labapp import LabApp  # noqa: E402

# An upload is one websocket message, and by default one above 10 MB is dropped without an error.
# This is twice read_table's limit, so that a file over that limit gets read_table's error.
LARGEST_MESSAGE = 400_000_000
NEWS_EXTENSION = "@jupyterlab/apputils-extension:announcements"
LOCALE_SETTING = "@jupyterlab/translation-extension/plugin.jupyterlab-settings"


def add_options(parser: ArgumentParser, argv: list[str]) -> None:
    """Add JupyterLab's flags and options to `parser`, and each --Class.setting in `argv`."""
    add_argument = partial(parser.add_argument, dest="lab_options", help=SUPPRESS)
    flags = {*serverapp.flags, *LabApp.flags}
    for name in flags:
        flag = f"--{name}" if len(name) > 1 else f"-{name}"
        add_argument(flag, action="append_const", const=flag)
    matches = (re.match(r"--(\w+\.[\w.]+)", argument) for argument in argv)
    settings = [match[1] for match in matches if match]
    for name in {*serverapp.aliases, *LabApp.aliases, *settings} - flags:
        add_argument(f"--{name}", action="append", type=f"--{name}={{}}".format)


def create_server(directory: Path, language: str, user_options: list[str]) -> serverapp.ServerApp:
    """Create a server for the lessons in `directory`. `user_options` override the defaults."""
    defaults = [
        "--ServerApp.ip=127.0.0.1",
        "--MappingKernelManager.transport_encryption=auto",  # Or other accounts could eavesdrop.
        f"--ServerApp.root_dir={directory}",
        f"--LabApp.default_url=/lab/tree/{FIRST_LESSON}",
        "--LanguageServerManager.autodetect=False",  # Detection delays the start.
    ]
    if language == "zh":
        defaults.append(f"--LabApp.user_settings_dir={chinese_settings()}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # As in most containers.
        defaults.append("--allow-root")
    overridden_names = {get_option_name(option) for option in user_options}
    defaults = [option for option in defaults if get_option_name(option) not in overridden_names]

    # This environment's kernel has rf_teach, so it takes precedence over the user's "python3".
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    server = LabApp.initialize_server(defaults + user_options)
    server.web_app.settings.setdefault("websocket_max_message_size", LARGEST_MESSAGE)
    server.web_app.settings.setdefault("page_config_hook", disable_news)
    return server


def disable_news(handler: object, config: dict[str, Any]) -> dict[str, Any]:
    """Return the page `config` without the news prompt, which covers part of the first lesson."""
    return config | {"disabledExtensions": [*config["disabledExtensions"], NEWS_EXTENSION]}


def get_option_name(option: str) -> str:
    """Return an option's unqualified name: "ip" for --ip=::1 and for --ServerApp.ip=::1."""
    qualified_name = option.partition("=")[0].lstrip("-")
    return qualified_name.rpartition(".")[2].replace("-", "_")


def chinese_settings() -> Path:
    """Create a copy of the user's settings directory with Chinese menus, and return its path."""
    english_directory = Path(get_user_settings_dir())
    chinese_directory = english_directory.with_name(f"{english_directory.name}-zh")
    locale_path = chinese_directory / LOCALE_SETTING
    try:
        if english_directory.is_dir() and not chinese_directory.exists():
            copy_directory(english_directory, chinese_directory)
        locale_path.parent.mkdir(parents=True, exist_ok=True)
        write_file(locale_path, json.dumps({"locale": "zh_CN"}).encode(), overwrite=True)
    except OSError as error:
        message = tr("Cannot save JupyterLab's Chinese settings in {path} ({reason}).")
        sys.exit(message.format(path=chinese_directory, reason=error.strerror or error))
    return chinese_directory
