"""`rf.project`: lesson 12's study of a table. It measures, and leaves each decision to you."""

from rf_teach.project.joining import join_tables
from rf_teach.project.results import save_results
from rf_teach.project.study import Study
from rf_teach.project.wording import in_words

__all__ = ["Study", "in_words", "join_tables", "save_results"]
