"""A test case, its result and the report of a failure. Learners know a test case as a trial."""

import inspect
import linecache
import traceback
from dataclasses import dataclass
from functools import cached_property

from rf_teach.exercises.compare import Difference
from rf_teach.exercises.exercise import Failure
from rf_teach.exercises.formatting import format_value, truncate_text
from rf_teach.exercises.runner import AnyFunction, CallResult, Inputs, run_function
from rf_teach.exercises.timeout import CallTimeoutError, SourceLine, is_learner_file
from rf_teach.language import tr

MAX_OUTPUT_LINES = 10


@dataclass(frozen=True)
class TestCase:
    """One tuple of inputs, with the solution that defines the expected result."""

    solution: AnyFunction
    inputs: Inputs

    @cached_property
    def expected(self) -> CallResult:
        """The solution's result. It is computed on first use, as a judge seldom needs it."""
        return run_function(self.solution, self.inputs)


@dataclass(frozen=True)
class TestCaseResult:
    """The outcome of running an answer on one test case.

    Attributes
    ----------
    test_case : TestCase
        The test case.
    actual : CallResult
        The answer's result.
    failure : str, Mistake, Named or None
        Why the test case failed, or None if it passed.
    difference : Difference or None
        The first difference from the expected result, if the two were compared.
    """

    test_case: TestCase
    actual: CallResult
    failure: Failure = None
    difference: Difference | None = None

    @property
    def failure_message(self) -> str:
        """The failure if it is a message, or "" if it is a mistake or the test case passed."""
        return self.failure if isinstance(self.failure, str) else ""

    def format_report(self) -> str:
        """Return the inputs, the printed output and the result or error, as text."""
        lines = format_inputs(self.test_case.solution, self.test_case.inputs)
        if output := self.actual.output.strip():
            lines.append(tr("printed: {text}", text=truncate_text(_truncate_lines(output))))
        if isinstance(self.actual.value, Exception):
            lines += ["", *format_error(self.actual.value)]
        elif self.difference:
            lines += _format_difference(self.difference)
        else:
            lines.append(tr("returned: {value}", value=format_value(self.actual.value)))
        return "\n".join(lines)


def format_inputs(solution: AnyFunction, inputs: Inputs) -> list[str]:
    """Return a statement that assigns each of `inputs` to its parameter of `solution`."""
    named_inputs = zip(inspect.signature(solution).parameters, inputs, strict=False)
    return [f"{name} = {format_value(value)}" for name, value in named_inputs]


def format_error(error: Exception) -> list[str]:
    """Return the learner's line that raised `error`, if it is known, and the error's message."""
    if isinstance(error, CallTimeoutError):
        return _format_source_line(error.line)
    message = truncate_text(f"{type(error).__name__}: {error}")
    for frame, line_number in reversed(list(traceback.walk_tb(error.__traceback__))):
        # A function that was stopped on entry has run none of its lines.
        is_entry = isinstance(error, RecursionError) and line_number == frame.f_code.co_firstlineno
        if is_learner_file(frame.f_code.co_filename) and not is_entry:
            return [*_format_source_line(SourceLine(frame.f_code, line_number)), message]
    return [message]


def _format_difference(difference: Difference) -> list[str]:
    lines = []
    if difference.keys:
        subscripts = "".join(f"[{format_value(key)}]" for key in difference.keys)
        lines.append(tr("The first difference is at {place}.", place=f"result{subscripts}"))
    lines.append(tr("returned: {value}", value=format_value(difference.actual)))
    lines.append(tr("expected: {value}", value=format_value(difference.expected)))
    return lines


def _format_source_line(line: SourceLine) -> list[str]:
    source = linecache.getline(line.code.co_filename, line.number).strip()
    function_name = line.code.co_qualname.partition(".<locals>.<")[0]  # Drop "<genexpr>".
    return [tr("line {n}, in {function}:", n=line.number, function=function_name), f"    {source}"]


def _truncate_lines(text: str) -> str:
    lines = text.splitlines()
    return text if len(lines) <= MAX_OUTPUT_LINES else "\n".join([*lines[:MAX_OUTPUT_LINES], "..."])
