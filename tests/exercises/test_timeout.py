"""A function that does not terminate gets a verdict, and a slow correct one passes."""

import _thread
import linecache
import signal
import sys
from dataclasses import replace
from itertools import count
from textwrap import indent

import pytest

import rf_teach as rf
from rf_teach.exercises import Function, timeout
from rf_teach.exercises.registry import find_exercise

TOTAL = Function(
    name="total",
    solution=lambda numbers: sum(numbers),
    cases=lambda: [([1, 2],), ([3, 4, 5],)],
    timeout=0.1,
    hints=[],
    reasoning="",
)
CELL_NUMBERS = count()
IMPORTS = "import itertools, sys, time\nimport pandas as pd\nfrom IPython.display import display\n"


def define_function(body, signature="total(numbers)", **names):
    """Define a function as a notebook cell does, with its source in `linecache`."""
    source = f"{IMPORTS}def {signature}:\n{indent(body, '    ')}\n"
    filename = f"<cell {next(CELL_NUMBERS)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    exec(compile(source, filename, "exec"), names)
    return names[signature.partition("(")[0]]


def get_tools():
    return [sys.monitoring.get_tool(tool_id) for tool_id in range(6)]


# The line that the verdict must show ends in "# here".
ENDLESS_BODIES = {
    "no_increment": "i = 0\nwhile i < len(numbers):  # here\n    x = numbers[i]",
    "one_line": "while True: pass  # here",
    "continue": "i = 0\nwhile i < 2:  # here\n    if numbers:\n        continue\n    i += 1",
    "pandas_body": "while numbers:  # here\n    pd.Series(numbers).value_counts().sort_index()",
    "sleeps": "while numbers:  # here\n    time.sleep(0.02)",
    "prints": "while numbers:  # here\n    print('x' * 999)\n    print(1, file=sys.stderr)",
    "displays": "while numbers:  # here\n    display(numbers)",
    "grows_input": "for x in numbers:  # here\n    numbers.append(x)",
    "grows_frame": "t = pd.DataFrame([1])\nwhile numbers:  # here\n    t = pd.concat([t, t[:1]])",
    "bare_except": "while numbers:  # here\n    try:\n        1 / 0\n    except:\n        pass",
    "except_continue": (
        "while numbers:  # here\n    try:\n        return numbers[9]\n"
        "    except Exception:\n        continue"
    ),
    "nested_except": (
        "while True:\n    try:\n        while numbers:  # here\n            x = 1\n"
        "    except BaseException:\n        pass"
    ),
    "except_returns_right_value": (
        "try:\n    while numbers:  # here\n        x = 1\nexcept:\n    return sum(numbers)"
    ),
    "finite_inner_loop": "while numbers:  # here\n    for x in range(50):\n        y = x",
    "finite_outer_loop": "for x in numbers:\n    while x > 1:  # here\n        y = x",
    "finite_helper": (
        "def add():\n    return [x for x in range(50)]\nwhile numbers:  # here\n    add()"
    ),
    "comprehension": "return [x for x in itertools.cycle(numbers) if x < 0]  # here",
    "generator_expression": "return sum(x for x in itertools.cycle(numbers))  # here",
    "generator": "def items():\n    while numbers:  # here\n        yield 1\nreturn sum(items())",
    "returns_generator": "while numbers:  # here\n    yield 1",
    "callback": "return sum(map(lambda x: x, itertools.count()))  # here",
    "method": "class A:\n  def run(self):\n    while self:  # here\n      x = 1\nA().run()",
}


@pytest.mark.parametrize("body", ENDLESS_BODIES.values(), ids=ENDLESS_BODIES)
def test_check_reports_endless_loop_with_input_and_line(body, capsys):
    tools = get_tools()
    feedback = TOTAL.check(define_function(body))
    assert (feedback.kind, feedback.record["mistake"]) == ("wrong", "timeout")
    assert feedback.parts[2].startswith("numbers = [1, 2]\n")
    assert feedback.parts[2].endswith("# here")
    assert len(repr(feedback)) < 2000
    assert len(feedback.parts[2].splitlines()) < 20
    assert capsys.readouterr() == ("", "")
    assert get_tools() == tools


def test_check_reports_loop_in_helper_from_another_cell():
    helper = define_function(ENDLESS_BODIES["no_increment"], "helper(numbers)")
    feedback = TOTAL.check(define_function("return helpers[0](numbers)", helpers=[helper]))
    assert "in helper:\n    while i < len(numbers):" in repr(feedback)


def test_check_stops_doubling_list_at_memory_limit(monkeypatch):
    monkeypatch.setattr(timeout, "MAX_MEMORY_GROWTH_BYTES", 2**24)
    function = define_function("while len(numbers) < 2**26:\n    numbers = numbers + numbers")
    assert replace(TOTAL, timeout=1000).check(function).record["mistake"] == "timeout"


@pytest.mark.parametrize(
    "body",
    [
        "def step():\n    time.sleep(0.003)\n    step()\nstep()",
        "try:\n    return total(numbers)\nexcept Exception:\n    return total(numbers)",
    ],
    ids=["slow_helper", "retries"],
)
def test_check_reports_unbounded_recursion(body):
    assert "calls itself without end" in repr(TOTAL.check(define_function(body)))


def test_check_stops_at_first_timeout_after_wrong_result():
    calls = []
    body = "calls.append(1)\nwhile len(labels) > 3:\n    pass\nreturn -rf.entropy(labels)"
    function = define_function(body, "entropy(labels)", calls=calls, rf=rf)
    exercise = replace(find_exercise("entropy"), timeout=0.1)
    assert exercise.check(function).record["mistake"] is None
    assert len(calls) == 1 + sum(len(labels) <= 3 for (labels,) in exercise.inputs)


def test_check_reports_loop_that_only_audit_reaches():
    body = "calls.append(n)\nwhile len(calls) > 200:\n    pass\nreturn rng.integers(n, size=n)"
    function = define_function(body, "bootstrap(n, rng)", calls=[])
    feedback = replace(find_exercise("bootstrap"), timeout=0.1).check(function)
    assert feedback.record["mistake"] == "timeout"
    assert feedback.parts[1].startswith("n = 3\n")


def test_check_reports_endless_loop_in_every_exercise(function):
    answer = define_function("while True:\n    pass", "answer(*inputs)")
    feedback = replace(function, timeout=0.01).check(answer)
    assert feedback.record["mistake"] == "timeout"


def test_check_accepts_slow_pass_over_inputs():
    body = "for x in numbers:\n    time.sleep(0.3)\nreturn sum(numbers)"
    assert TOTAL.check(define_function(body))


def test_check_accepts_one_long_pause_among_many_steps():
    body = "for i in range(99):\n    time.sleep(2 if i == 50 else 0)\nreturn sum(numbers)"
    exercise = replace(TOTAL, timeout=0.35, cases=lambda: [([1, 2],)])
    assert exercise.check(define_function(body))


def test_check_extends_timeout_for_slow_solution():
    body = "for i in range(500_000):\n    pass\nreturn sum(numbers)"
    exercise = replace(TOTAL, timeout=0.001, solution=define_function(body))
    assert exercise.check(define_function(body))


@pytest.mark.parametrize("taken_ids", [(0, 1, 2), (0, 1, 3, 4), range(6)])
def test_check_leaves_other_monitoring_tools_in_place(taken_ids):
    free_ids = [tool_id for tool_id in taken_ids if sys.monitoring.get_tool(tool_id) is None]
    for tool_id in free_ids:
        sys.monitoring.use_tool_id(tool_id, "other")
    try:
        tools = get_tools()
        assert TOTAL.check(define_function("return sum(numbers)"))
        if None in tools:
            endless = define_function(ENDLESS_BODIES["no_increment"])
            assert TOTAL.check(endless).record["mistake"] == "timeout"
        assert get_tools() == tools
    finally:
        for tool_id in free_ids:
            sys.monitoring.free_tool_id(tool_id)


@pytest.fixture
def default_interrupt_handler():
    """A shell starts a background job with SIGINT ignored, which disables `interrupt_main`."""
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous_handler)


@pytest.mark.usefixtures("default_interrupt_handler")
def test_check_propagates_interrupt_and_works_afterwards():
    tools = get_tools()
    stdout = sys.stdout
    function = define_function(
        "interrupt()\nwhile True:\n    pass", interrupt=_thread.interrupt_main
    )
    with pytest.raises(KeyboardInterrupt):
        TOTAL.check(function)
    assert (get_tools(), sys.stdout) == (tools, stdout)
    assert TOTAL.check(define_function("return sum(numbers)"))
    assert TOTAL.check(define_function("while True: pass")).record["mistake"] == "timeout"
