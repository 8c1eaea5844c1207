"""Fill the caches that a first lesson would wait for. The launcher runs this in the background."""

import importlib
import os
from pathlib import Path

# These are slow to import, so they load after the process has lowered its priority.
lazy from rf_teach import first_run
lazy from rf_teach.trees.jit import CACHE_DIRECTORY


def fill_caches() -> Path:
    """Build matplotlib's font cache and the compiled code. Return the code's directory."""
    importlib.import_module("matplotlib.font_manager")
    if not first_run.is_warm():
        # An unwritable directory raises here, before the slow compilation.
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        first_run.warm_up()
    return CACHE_DIRECTORY


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)  # Give the browser and the notebook's kernel priority.
    fill_caches()
