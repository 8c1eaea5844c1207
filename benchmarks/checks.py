"""Measure the CPU time of rf.check on each coding exercise.

python3 run.py benchmarks/checks.py
"""

from collections.abc import Callable
from dataclasses import replace
from time import process_time

from rf_teach.exercises import Function
from rf_teach.exercises.registry import iter_exercises
from rf_teach.exercises.solution_source import get_solution_source


def measure_check_time(exercise: Function, answer: Callable[..., object]) -> float:
    """Return the CPU seconds of a first check of `answer`, input generation included."""
    uncached_exercise = replace(exercise)
    start = process_time()
    uncached_exercise.check(answer)
    return process_time() - start


def define_solution(exercise: Function) -> Callable[..., object]:
    """Return the solution as a notebook defines it: only a learner's code is monitored."""
    namespace: dict[str, Callable[..., object]] = {}
    exec(get_solution_source(exercise), namespace)
    return namespace[exercise.name]


def main() -> None:
    print(f"{'exercise':<32}{'trials':>6}{'right':>8}{'slowest mistake':>18}")
    for exercise in iter_exercises():
        if not isinstance(exercise, Function):
            continue
        exercise.check(exercise.solution)  # Warm-up: a lesson has already loaded the same code.
        solution_time = measure_check_time(exercise, define_solution(exercise))
        mistake_time = max(
            measure_check_time(exercise, mistake.example) for mistake in exercise.mistakes
        )
        name = f"{exercise.number} {exercise.name}"
        print(f"{name:<32}{len(exercise.inputs):>6}{solution_time:>8.2f}{mistake_time:>18.2f}")


if __name__ == "__main__":
    main()
