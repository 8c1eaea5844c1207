"""Exercises that check an answer offline. docs/exercises.md says how to write one."""

from rf_teach.exercises.exercise import Mistake, Named
from rf_teach.exercises.functions import Function
from rf_teach.exercises.questions import Choice, Number
from rf_teach.exercises.random_functions import RandomFunction

__all__ = ["Choice", "Function", "Mistake", "Named", "Number", "RandomFunction"]
