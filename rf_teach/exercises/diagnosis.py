"""Name the mistake in a wrong function, but only on evidence that excludes other wrong code."""

import dis
import inspect
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from rf_teach.exercises.cases import TestCaseResult
from rf_teach.exercises.compare import are_equal, to_python_scalar
from rf_teach.exercises.exercise import Mistake
from rf_teach.exercises.runner import AnyFunction, CallResult, Inputs, run_function
from rf_teach.exercises.timeout import CallTimeoutError


def is_constant(calls: Iterator[CallResult]) -> bool:
    """Return whether every call returned the same value. An exception is not a value."""
    first_value = next(calls).value
    if isinstance(first_value, Exception):
        return False
    return all(_is_true(partial(are_equal, call.value, first_value, 1e-12)) for call in calls)


def find_mistake(
    answer: AnyFunction,
    results: Iterable[TestCaseResult],
    mistakes: Sequence[Mistake],
    tolerance: float,
    returns_constant: bool,
) -> Mistake | None:
    """Return the only mistake that explains all of `results`, or None.

    Parameters
    ----------
    answer : callable
        The learner's function, for a mistake's `probe` to call.
    results : iterable of TestCaseResult
        The answer's results. They are consumed only while a candidate remains.
    mistakes : sequence of Mistake
        The candidates.
    tolerance : float
        The absolute tolerance for comparing a result with that of a mistake's example.
    returns_constant : bool
        Whether the answer returned one value in every test case. Any code might do that, so its
        results are then no evidence of how it works.
    """
    candidates = list(mistakes)
    if returns_constant:
        candidates = [
            mistake
            for mistake in candidates
            if mistake.probe or _ignores_arguments(mistake.example)
        ]
    for result in results:
        candidates = [
            mistake for mistake in candidates if _is_explained(result, mistake, tolerance)
        ]
        if not candidates:
            return None
    candidates = [
        mistake
        for mistake in candidates
        if not mistake.probe or _is_true(partial(mistake.probe, answer))
    ]
    # Matching every test case is stronger evidence than matching only those that fail.
    strong_candidates = [mistake for mistake in candidates if mistake.always or not mistake.when]
    candidates = strong_candidates or candidates
    return candidates[0] if len(candidates) == 1 else None


def _is_explained(result: TestCaseResult, mistake: Mistake, tolerance: float) -> bool:
    actual = result.actual.value
    inputs = result.test_case.inputs
    if isinstance(actual, CallTimeoutError):
        return False
    if not mistake.when:
        example_value = run_function(mistake.example, inputs).value
        return _is_true(partial(are_equal, actual, example_value, tolerance))
    if not (result.failure or mistake.always):
        return True
    return _is_true(partial(mistake.when, actual), inputs)


def _is_true(predicate: AnyFunction, inputs: Inputs = ()) -> bool:
    """Return whether `predicate(*inputs)` returns True. An exception counts as False."""
    return to_python_scalar(run_function(predicate, inputs).value) is True


def _ignores_arguments(function: object) -> bool:
    """Return whether `function` reads no parameter, so that its mistake is being constant."""
    if not inspect.isfunction(function):
        return False
    opcodes = (instruction.opname for instruction in dis.get_instructions(function))
    return not any(name.startswith(("LOAD_FAST", "MAKE_CELL")) for name in opcodes)
