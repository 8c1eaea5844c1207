"""Time rf-teach with empty caches, until Chromium renders the first lesson's heading.

python3 run.py --group benchmarks benchmarks/launch.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from timing import print_header, print_row

sys.path.append(str(Path(__file__).resolve().parents[1] / "tools"))
import lab  # noqa: E402


def measure_first_start(home: Path) -> list[float]:
    """Return the seconds until the server listens, and until an open browser shows the lesson."""
    env = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    env |= {"NUMBA_CACHE_DIR": str(home / "numba"), "MPLCONFIGDIR": str(home / "matplotlib")}
    command = [str(Path(sys.executable).with_name("rf-teach")), "--port=0", "--no-browser"]
    with lab.open_browser() as page, (home / "log").open("w") as log:
        start = perf_counter()
        server = subprocess.Popen(command, cwd=home, env=os.environ | env, stdout=log, stderr=log)
        try:
            address, token = lab.wait_for_address(server, home)
            listen_time = perf_counter() - start
            page.goto(f"{address}?token={token}")
            page.wait_for_selector(".jp-Notebook .jp-RenderedMarkdown h1")
            return [listen_time, perf_counter() - start]
        finally:
            server.terminate()
            server.wait(60)


if __name__ == "__main__":
    print_header("A first start", "Run", "The server listens (s)", "The lesson shows (s)")
    for run in 1, 2, 3:
        with tempfile.TemporaryDirectory() as directory:
            durations = measure_first_start(Path(directory))
        print_row([run, *(f"{seconds:.1f}" for seconds in durations)])
