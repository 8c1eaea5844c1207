"""A JupyterHub client that simulates a learner by sending the same messages as JupyterLab."""

import json
import random
import time
import uuid
from typing import Any

import requests
import websocket

LESSON_PATH = "my_lessons/09_random_forests.ipynb"
MOVE_COUNT = 30
MEAN_MOVE_INTERVAL = 2.0  # Seconds between two slider moves.
TIMEOUT = 1200
KERNEL_CHECK_CODE = """
import gc, glob, os, ipykernel, numba
from rf_teach.trees.jit import CACHE_DIRECTORY
functions = [f for f in gc.get_objects() if type(f) is numba.core.registry.CPUDispatcher]
compiled = [f.__name__ for f in functions if f.stats.cache_misses]
assert not compiled, f"Functions were compiled instead of loaded: {compiled}"
assert any(f.stats.cache_hits for f in functions), "No function was loaded from the JIT cache."
assert not os.access(CACHE_DIRECTORY, os.W_OK), "The JIT cache is writable by a learner."
sockets = glob.glob(ipykernel.get_connection_info(unpack=True)["ip"] + "-*")
assert sockets, "The kernel has no IPC sockets."
mode = os.stat(os.path.dirname(sockets[0])).st_mode
assert not mode & 0o77, f"Other users can access the socket directory: mode {mode:o}."
"""


class Learner:
    """Each stage returns its duration in seconds, and raises on a kernel error or stderr output."""

    def __init__(self, address: str, name: str, token: str) -> None:
        self.address = address
        self.name = name
        self.headers = {"Authorization": f"token {token}"}
        self.slider_state: dict[str, Any] = {}

    def send_request(self, method: str, path: str, /, **body: str) -> requests.Response:
        url = self.address + path
        response = requests.request(
            method, url, json=body or None, headers=self.headers, timeout=TIMEOUT
        )
        response.raise_for_status()
        return response

    def sign_in(self) -> float:
        start = time.perf_counter()
        self.send_request("POST", f"/hub/api/users/{self.name}/server")
        progress = self.send_request("GET", f"/hub/api/users/{self.name}/server/progress").text
        if '"ready": true' not in progress:
            raise RuntimeError(f"{self.name}'s server did not start: {progress}")
        return time.perf_counter() - start

    def open_lesson(self) -> float:
        start = time.perf_counter()
        api = f"/user/{self.name}/api"
        self.send_request("GET", f"/user/{self.name}/lab/tree/{LESSON_PATH}")
        notebook = self.send_request("GET", f"{api}/contents/{LESSON_PATH}").json()
        self.cells = notebook["content"]["cells"]
        response = self.send_request("POST", f"{api}/sessions", path=LESSON_PATH, type="notebook")
        kernel_id = response.json()["kernel"]["id"]
        url = f"{self.address.replace('http', 'ws')}{api}/kernels/{kernel_id}/channels"
        self.socket = websocket.create_connection(
            url, TIMEOUT, header=self.headers, skip_utf8_validation=True
        )
        self.send_message("kernel_info_request")
        return time.perf_counter() - start

    def run_lesson(self) -> float:
        start = time.perf_counter()
        for cell in self.cells:
            if cell["cell_type"] != "code":
                continue
            for content in self.send_message("execute_request", code=cell["source"], silent=False):
                state = content.get("data", {}).get("state", {})
                if self.slider_state or state.get("description") != "n_estimators":
                    continue
                # The playground also has an n_estimators slider, but with few options.
                if len(state.get("labels", [])) > MOVE_COUNT:
                    self.slider_state = state | {"comm_id": content["comm_id"]}
        return time.perf_counter() - start

    def move_slider(self) -> list[float]:
        """Set n_estimators to MOVE_COUNT distinct options, and return the latency of each image."""
        seed = self.name.rpartition("-")[2]
        rng = random.Random(seed)
        indices = list(range(len(self.slider_state["labels"])))
        indices.remove(self.slider_state["index"])
        latencies = []
        for index in rng.sample(indices, MOVE_COUNT):
            time.sleep(rng.uniform(0, 2 * MEAN_MOVE_INTERVAL))
            start = time.perf_counter()
            update = {"method": "update", "state": {"index": index}, "buffer_paths": []}
            replies = self.send_message(
                "comm_msg", comm_id=self.slider_state["comm_id"], data=update
            )
            latencies.append(time.perf_counter() - start)
            image_updates = [
                reply for reply in replies if "html" in reply.get("data", {}).get("state", {})
            ]
            if not image_updates:
                raise RuntimeError(f"{self.name} received no image for slider index {index}.")
            self.send_idle_messages(
                image_updates[0]["comm_id"], *image_updates[0]["data"]["state"]["frame_key"]
            )
        return latencies

    def send_idle_messages(
        self, comm_id: str, revision: int, index: int, *other_indices: int
    ) -> None:
        """Request the two adjacent previews and a saved-output update, as an idle browser does."""
        previews = [{"preview": [revision, index + step, *other_indices]} for step in (1, -1)]
        for content in *previews, {"idle": True}:
            self.send_message(
                "comm_msg", comm_id=comm_id, data={"method": "custom", "content": content}
            )

    def check_kernel(self) -> None:
        self.send_message("execute_request", code=KERNEL_CHECK_CODE, silent=False)

    def send_message(self, message_type: str, **content: object) -> list[dict[str, Any]]:
        """Send a shell message, and return the content of each reply until the kernel is idle."""
        header = {"msg_id": uuid.uuid4().hex, "msg_type": message_type, "session": self.name}
        header |= {"username": self.name, "version": "5.3"}
        message = {"header": header, "parent_header": {}, "metadata": {}, "content": content}
        self.socket.send(json.dumps(message | {"channel": "shell"}))
        replies: list[dict[str, Any]] = []
        while True:
            frame = self.socket.recv()
            if isinstance(frame, bytes):  # Binary widget buffers are not needed.
                continue
            reply = json.loads(frame)
            if reply["parent_header"].get("msg_id") != header["msg_id"]:
                continue
            reply_content = reply["content"]
            if reply["msg_type"] == "error" or reply_content.get("name") == "stderr":
                error = reply_content.get("text") or reply_content["evalue"]
                raise RuntimeError(f"The kernel of {self.name} reported: {error}")
            if reply_content.get("execution_state") == "idle":
                return replies
            replies.append(reply_content)
