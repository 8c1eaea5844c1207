"""Measure interactive latency: sliders, lessons, JIT compilation, diagrams and `cp_table`."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import nbformat
from nbclient import NotebookClient
from playwright.sync_api import Locator, Position
from shapes import Shape
from timing import format_ms, measure_min_time, print_header, print_row

import rf_teach as rf

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tools"))
import lab  # noqa: E402

EVENT_COUNT = 12  # Timed events per measurement, after one warm-up event.
EVENT_INTERVAL_MS = 300
# The baseline ("the recipe" in the table): ipywidgets' interact, scikit-learn and matplotlib.
BASELINE_CODE = """
import matplotlib.pyplot as plt
import numpy as np
from ipywidgets import interact
from sklearn.datasets import make_moons
from sklearn.ensemble import RandomForestClassifier

X, y = make_moons(300, noise=0.3, random_state=0)
xx, yy = np.meshgrid(np.linspace(-2, 3, 200), np.linspace(-1.5, 2, 200))

@interact(n_estimators=(1, 500))
def show(n_estimators={trees}):
    forest = RandomForestClassifier(n_estimators, random_state=0).fit(X, y)
    shares = forest.predict_proba(np.c_[xx.ravel(), yy.ravel()])[:, 1]
    plt.contourf(xx, yy, shares.reshape(xx.shape))
    plt.scatter(*X.T, c=y)
    plt.show()
"""
PLAYGROUND_CODE = (
    "e = rf.explore.playground({shape!r}); e.controls['n_estimators'].value = {trees}; e"
)
FOREST_CODE = "e = rf.explore.forest(); e.controls['n_estimators'].value = {trees}; e"


@contextmanager
def run_cell(code: str) -> Iterator[Locator]:
    """Run `code` in JupyterLab, and yield the first explorer in its output."""
    with tempfile.TemporaryDirectory() as directory:
        cells = [nbformat.v4.new_code_cell(f"import rf_teach as rf\n{code}")]
        path = Path(directory, "slider.ipynb")
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=lab.KERNEL_METADATA), path)
        with lab.open_lesson(path) as page:
            lab.run_all_cells(page)
            yield lab.find_explorers(page)[0]


def measure_click_latency(code: str) -> tuple[float, float]:
    """Return the median and maximum latency of clicks on a playground's image, in milliseconds."""
    with run_cell(code) as explorer:
        image = explorer.locator("img:visible").first
        latencies = []
        for index in range(EVENT_COUNT + 1):
            explorer.page.wait_for_timeout(EVENT_INTERVAL_MS)
            position: Position = {"x": 80 + 20 * index, "y": 60 + 50 * (index % 4)}
            click = partial(image.click, position=position)
            latencies.append(lab.wait_for_new_image(explorer, click))
    return median(latencies[1:]), max(latencies[1:])


def measure_slider_latencies(explorer: Locator, stride: int) -> list[float]:
    """Return the latencies in ms of key presses that move the first slider by `stride` options."""
    slider = lab.find_sliders(explorer)[0]
    latencies = []
    key = "ArrowRight"
    slider.evaluate("(slider, stride) => slider.step = stride", stride)
    for _ in range(EVENT_COUNT + 1):  # Reverse only at the ends, to minimize cache hits.
        minimum, value, maximum = lab.get_slider_range(slider)
        if value + stride > maximum:
            key = "ArrowLeft"
        elif value - stride < minimum:
            key = "ArrowRight"
        explorer.page.wait_for_timeout(EVENT_INTERVAL_MS)
        latencies.append(lab.press_key(slider, key, explorer))
    return latencies[1:]


def benchmark_sliders() -> None:
    columns = "A step", "Worst", "× the recipe", "A jump", "× the recipe"
    print_header("Key press to picture", "Explorer", *columns)
    cells = {
        "the recipe, 500 trees": BASELINE_CODE.format(trees=485),
        "`forest`, 500 trees": FOREST_CODE.format(trees=485),
        "the recipe, 100 trees": BASELINE_CODE.format(trees=100),
        "`forest`, 100 trees": FOREST_CODE.format(trees=100),
    }
    cells |= {
        f"`{name}`": f"rf.explore.{name}()" for name in rf.explore.__all__ if name != "forest"
    }
    explorer_steps = []
    explorer_jumps = []
    for name, code in cells.items():
        with run_cell(code) as explorer:
            if not lab.find_sliders(explorer):
                continue
            latencies = measure_slider_latencies(explorer, 1)
            if name.startswith("the recipe"):
                for _ in range(4):  # Every ratio depends on the baseline, so it gets more samples.
                    latencies += measure_slider_latencies(explorer, 1)
                baseline = step = jump = median(latencies)
            else:
                step = median(latencies)
                # Only adjacent options are prefetched, so a stride of 2 waits for the kernel.
                jump = median(measure_slider_latencies(explorer, 2))
                explorer_steps.append(step)
                explorer_jumps.append(jump)
        step_cells = f"{step:.0f}", f"{max(latencies):.0f}", f"{baseline / step:.1f}"
        jump_cells = f"{jump:.0f}", f"{baseline / jump:.1f}"
        print_row([name, *step_cells, *jump_cells])
    step_range = f"{min(explorer_steps):.0f}–{max(explorer_steps):.0f}"
    jump_range = f"{min(explorer_jumps):.0f}–{max(explorer_jumps):.0f}"
    print(f"\nAcross the explorers, a step takes {step_range} ms and a jump {jump_range} ms.")

    print_header("Click to picture", "Playground", "Median", "Worst")
    for shape, trees in ("groups", 50), ("band", 200):
        code = PLAYGROUND_CODE.format(shape=shape, trees=trees)
        print_row(
            [f"{shape}, {trees} trees", *(f"{time:.0f}" for time in measure_click_latency(code))]
        )


def benchmark_lessons() -> None:
    print_header("Each lesson from top to bottom, with its kernel's start", "Lesson", "Seconds")
    for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
        with tempfile.TemporaryDirectory() as directory:
            start = perf_counter()
            client = NotebookClient(nbformat.read(path, 4), store_widget_state=False)
            client.create_kernel_manager().transport_encryption = "auto"  # As in rf-teach.
            client.execute(cwd=directory)
            print_row([path.stem, f"{perf_counter() - start:.0f}"])


FIRST_DIAGRAM_CODE = """
import rf_teach as rf
table = rf.datasets.penguins()
tree = rf.CARTClassifier(max_depth=2).fit(table.iloc[:, :-1], table["species"])
rf.draw_tree(tree).svg
"""
PLOT_TREE_CODE = """
import io, matplotlib.pyplot as plt
from sklearn import datasets, tree
table = datasets.load_iris(as_frame=True)
tree.plot_tree(tree.DecisionTreeClassifier(max_depth=2).fit(table.data, table.target), filled=True)
plt.savefig(io.BytesIO())
"""


def run_python(program: str, **env: str) -> None:
    subprocess.run([sys.executable, "-c", program], env=os.environ | env, check=True)


def render_svg(model: rf.CARTRegressor) -> str:
    return rf.draw_tree(model).svg


def benchmark_waits() -> None:
    print_header("Other waits", "Work", "ms")
    warm_up_code = "from rf_teach.first_run import warm_up; warm_up()"
    with tempfile.TemporaryDirectory() as directory:
        seconds = measure_min_time(partial(run_python, warm_up_code, NUMBA_CACHE_DIR=directory))
        print_row(["A new Python, the imports and the first compile", format_ms(seconds)])
        for name, program, cache_directory in [
            ("First diagram, compiled before", FIRST_DIAGRAM_CODE, directory),
            ("First diagram, with no cache", FIRST_DIAGRAM_CODE, f"{directory}/empty"),
            ("First diagram by scikit-learn's `plot_tree`", PLOT_TREE_CODE, directory),
        ]:
            seconds = measure_min_time(
                partial(run_python, program, NUMBA_CACHE_DIR=cache_directory)
            )
            print_row([name, format_ms(seconds)])

        for shape in Shape(1_000, 20), Shape(100_000, 20), Shape(10_000, 20, n_classes=0):
            X, y = shape.generate_data(shape.n_rows)
            model = rf.CARTClassifier() if shape.n_classes else rf.CARTRegressor()
            seconds = measure_min_time(partial(rf.cp_table, model, X, y))
            print_row([f"`cp_table`, 10 folds, {shape}", format_ms(seconds)])
        for max_depth in 2, 4, None:  # X and y are the last dataset above, which is a regression.
            model = rf.CARTRegressor(max_depth=max_depth).fit(X, y)
            seconds = measure_min_time(partial(render_svg, model))
            print_row([f"`draw_tree`, {model.get_n_leaves():,} leaves", format_ms(seconds)])
