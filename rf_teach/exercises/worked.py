"""The worked solution of each `Function` exercise, as an attribute with the exercise's name.

Examples
--------
>>> from rf_teach.exercises.worked import entropy, information_gain
"""

from rf_teach.exercises import Function
from rf_teach.exercises.registry import iter_exercises
from rf_teach.exercises.runner import AnyFunction
from rf_teach.language import tr


def __getattr__(name: str) -> AnyFunction:
    if not name.startswith("_"):  # A lookup such as `__path__` must not import every lesson.
        for exercise in iter_exercises():
            if exercise.name == name and isinstance(exercise, Function):
                return exercise.solution
    raise AttributeError(tr("There is no coding exercise called {name!r}.", name=name))
