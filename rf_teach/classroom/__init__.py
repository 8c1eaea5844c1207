"""Progress, worksheets, homework and grading. The names exported here are `rf.classroom.*`."""

from typing import TYPE_CHECKING

lazy from rf_teach.classroom.overview import by_lesson, by_student, commonest_mistakes
lazy from rf_teach.classroom.progress_plot import plot_progress
lazy from rf_teach.classroom.topic_registry import topics
lazy from rf_teach.language import format_unknown_name

__all__ = ["by_lesson", "by_student", "commonest_mistakes", "plot_progress", "topics"]


if not TYPE_CHECKING:  # A type checker would take this to mean that every name exists.

    def __getattr__(name: str) -> None:
        raise AttributeError(format_unknown_name("rf.classroom", name, __all__))
