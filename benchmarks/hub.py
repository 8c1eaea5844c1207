"""Load-test a JupyterHub: concurrent learners run lesson 09, then move its slider.

    sudo python3 run.py benchmarks/hub.py [--learners 20] [--installed DIRECTORY]

Linux only. The hub is installed as docs/hub.md describes, in a temporary directory, and listens on
loopback. Root is required to create an account for each learner; they are removed afterwards.
"""

import argparse
import math
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import mean, median, quantiles

import psutil
import requests
from hub_learner import MEAN_MOVE_INTERVAL, Learner
from timing import format_ms, print_header, print_row

HUB_DIRECTORY = Path(__file__).resolve().parents[1] / "hub"
HUB_TIMEOUT = 300  # Seconds to start or to stop.
CLASS_SIZE = 80
MAX_UTILIZATION = 0.7  # Requests queue up at a higher CPU utilization.
# The course's configuration, with free ports and a service token that can create users and tokens.
CONFIG_TEMPLATE = """
load_subconfig({config!r})
c.JupyterHub.bind_url = "http://127.0.0.1:{ports[0]}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{ports[1]}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[2]}"
c.PAMAuthenticator.allowed_groups = {{{group!r}}}
c.Spawner.environment["TMPDIR"] = {temporary!r}
c.JupyterHub.services = [{{"name": "benchmark", "api_token": {token!r}}}]
c.JupyterHub.load_roles = [
    {{"name": "benchmark", "services": ["benchmark"], "scopes": ["admin:users", "tokens"]}}
]
"""


@contextmanager
def create_accounts(group: str, count: int, home_root: Path) -> Iterator[list[str]]:
    """Yield the names of `count` new accounts with no password, and remove only those on exit."""
    names = [f"{group}-{index}" for index in range(count)]
    home_root.mkdir(mode=0o755)
    with ExitStack() as cleanup:
        subprocess.run(["groupadd", group], check=True)
        cleanup.callback(subprocess.run, ["groupdel", group])
        for name in names:
            options = ["--create-home", "--base-dir", str(home_root), "--key", "HOME_MODE=0700"]
            subprocess.run(["useradd", *options, "--gid", group, name], check=True)
            cleanup.callback(remove_account, name)
        yield names


def remove_account(name: str) -> None:
    remaining_processes = find_user_processes(name)
    for process in remaining_processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(remaining_processes, timeout=10)
    subprocess.run(["userdel", name])


def find_user_processes(name: str) -> list[psutil.Process]:
    return [
        process for process in psutil.process_iter(["username"]) if process.info["username"] == name
    ]


def find_free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


@contextmanager
def run_hub(
    prefix: Path, group: str, state_directory: Path
) -> Iterator[tuple[str, str, psutil.Process]]:
    """Start the hub, and yield its URL, the service token and its process."""
    ports = find_free_ports(3)
    token = secrets.token_hex()
    state_directory.mkdir(mode=0o700)
    temporary = state_directory.with_name("tmp")  # The learners' TMPDIR, deleted with the rest.
    temporary.mkdir()
    temporary.chmod(0o1777)
    config = CONFIG_TEMPLATE.format(
        config=str(HUB_DIRECTORY / "jupyterhub_config.py"),
        ports=ports,
        group=group,
        token=token,
        temporary=str(temporary),
    )
    (state_directory / "jupyterhub_config.py").write_text(config)
    log_path = state_directory / "log"
    address = f"http://127.0.0.1:{ports[0]}"
    env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    with log_path.open("w") as log:
        hub = psutil.Popen(
            [prefix / "bin/jupyterhub"], cwd=state_directory, env=env, stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + HUB_TIMEOUT
        while "JupyterHub is now running" not in log_path.read_text():
            if hub.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterHub exited, or did not start in {HUB_TIMEOUT} s.")
            time.sleep(0.2)
        yield address, token, hub
    except Exception:
        print(*log_path.read_text().splitlines()[-60:], sep="\n", file=sys.stderr)
        raise
    finally:
        if hub.poll() is None:
            hub.terminate()
            hub.wait(HUB_TIMEOUT)


def register_learner(address: str, token: str, name: str) -> Learner:
    """Create the hub user `name`, and return a client that has that user's API token."""
    url = f"{address}/hub/api/users/{name}"
    headers = {"Authorization": f"token {token}"}
    requests.post(url, headers=headers, timeout=60).raise_for_status()
    response = requests.post(f"{url}/tokens", headers=headers, timeout=60)
    response.raise_for_status()
    return Learner(address, name, response.json()["token"])


def get_cpu_seconds(hub: psutil.Process) -> float:
    """Return the total CPU time of `hub` and its descendants: the proxy, servers and kernels."""
    processes = [hub, *hub.children(recursive=True)]
    # The first four fields are user, system, children_user and children_system.
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def get_memory_mb(processes: list[psutil.Process]) -> float:
    """Return the total proportional set size, which counts each shared page once."""
    return sum(process.memory_full_info().pss for process in processes) / 1e6


def benchmark_hub(learners: list[Learner], hub: psutil.Process) -> None:
    """Run each stage for all `learners` concurrently, and print the result tables."""
    results: dict[str, list] = {}
    cpu_per_stage = {}
    stages = Learner.sign_in, Learner.open_lesson, Learner.run_lesson, Learner.move_slider
    with ThreadPoolExecutor(len(learners)) as executor:
        for stage in stages:
            cpu_before = get_cpu_seconds(hub)
            results[stage.__name__] = list(executor.map(stage, learners))  # Propagates exceptions.
            cpu_per_stage[stage.__name__] = (get_cpu_seconds(hub) - cpu_before) / len(learners)
    memory_mb = [get_memory_mb(find_user_processes(learner.name)) for learner in learners]
    overhead_mb = get_memory_mb([hub, *hub.children(recursive=True)]) - sum(memory_mb)
    for learner in learners:
        learner.check_kernel()
    latencies = [latency for moves in results.pop("move_slider") for latency in moves]
    cpu_per_move = cpu_per_stage["move_slider"] * len(learners) / len(latencies)
    core_count = len(psutil.Process().cpu_affinity())

    title = f"{len(learners)} learners at once on {core_count} cores: none failed, none compiled"
    print_header(title, "For each learner", "Median", "Worst", "Processor time")
    stage_labels = {
        "sign_in": "Their server starts",
        "open_lesson": "Lesson 09 opens, with its kernel",
        "run_lesson": "All of lesson 09 runs",
    }
    for name, label in stage_labels.items():
        seconds = median(results[name]), max(results[name]), cpu_per_stage[name]
        print_row([label, *(f"{value:.1f} s" for value in seconds)])
    times = median(latencies), max(latencies), cpu_per_move
    print_row(
        [
            f"A slider answers, moved every {MEAN_MOVE_INTERVAL:g} s",
            *(f"{format_ms(value)} ms" for value in times),
        ]
    )
    print_row(
        ["Memory, server and kernel", f"{median(memory_mb):.0f} MB", f"{max(memory_mb):.0f} MB", ""]
    )
    percentile_95 = quantiles(latencies, n=20)[-1]
    print(f"\nOf {len(latencies)} moves, 95% were answered in {format_ms(percentile_95)} ms.")
    print_server_requirements(mean(memory_mb), overhead_mb, cpu_per_stage, cpu_per_move)


def print_server_requirements(
    memory_mb: float, overhead_mb: float, cpu_per_stage: dict[str, float], cpu_per_move: float
) -> None:
    print_header(f"A server for {CLASS_SIZE}, by extrapolation", "For", "It needs", "From")
    gigabytes = math.ceil(1.5 * (CLASS_SIZE * memory_mb + overhead_mb) / 1000)
    derivation = (
        f"{CLASS_SIZE} × {memory_mb:.0f} MB, {overhead_mb:.0f} MB for the hub, and 50% more"
    )
    print_row(["One open lesson each", f"{gigabytes} GB", derivation])
    startup_cpu_seconds = cpu_per_stage["sign_in"] + cpu_per_stage["open_lesson"]
    for label, cpu_seconds, seconds in [
        (
            f"Everyone moving a slider every {MEAN_MOVE_INTERVAL:g} s",
            cpu_per_move,
            MEAN_MOVE_INTERVAL,
        ),
        ("Everyone signing in and opening a lesson within a minute", startup_cpu_seconds, 60),
        ("Everyone running all of lesson 09 within two minutes", cpu_per_stage["run_lesson"], 120),
    ]:
        core_count = math.ceil(CLASS_SIZE * cpu_seconds / seconds / MAX_UTILIZATION)
        derivation = (
            f"{CLASS_SIZE} × {cpu_seconds:.3g} s in {seconds:g} s, "
            f"on cores that are {MAX_UTILIZATION:.0%} busy"
        )
        print_row([label, f"{core_count} {'core' if core_count == 1 else 'cores'}", derivation])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--learners", type=int, default=20)
    parser.add_argument(
        "--installed", type=Path, help="the prefix of an existing hub/install.sh run"
    )
    args = parser.parse_args()
    if args.learners < 1:
        parser.error(f"--learners must be at least 1. Got {args.learners}.")
    if os.geteuid() != 0:
        parser.error("Root privileges are required to create the learners' accounts.")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Run the cleanup on SIGTERM too.
    group = f"rfbench{secrets.token_hex(3)}"
    with tempfile.TemporaryDirectory() as name:
        work_directory = Path(name)
        work_directory.chmod(0o755)
        prefix = (args.installed or work_directory / "rf_teach").resolve()
        if not args.installed:
            env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
            subprocess.run(
                [HUB_DIRECTORY / "install.sh", prefix, sys.executable],
                env=env,
                stdout=sys.stderr,
                check=True,
            )
        with (
            create_accounts(group, args.learners, work_directory / "home") as names,
            run_hub(prefix, group, work_directory / "state") as (address, token, hub),
        ):
            benchmark_hub([register_learner(address, token, name) for name in names], hub)


if __name__ == "__main__":
    main()
