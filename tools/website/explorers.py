"""Find the calls that create the lessons' explorers, and run them."""

import ast
from typing import NamedTuple

from nbformat import NotebookNode

import rf_teach as rf
from rf_teach.widgets import Explorer
from website.cells import get_tags

CALL_PREFIX = "rf.explore."


class ExplorerCall(NamedTuple):
    """All that determines an explorer. Lessons with equal calls share a recording."""

    name: str
    expression: str
    setup_sources: tuple[str, ...]  # The code that defines the variables in `expression`.
    language: str

    def create_explorer(self) -> Explorer:
        """Set the language, run the setup code, and evaluate the call."""
        rf.set_language(self.language)
        namespace = {"rf": rf}
        for source in self.setup_sources:
            exec(source, namespace)
        return eval(self.expression, namespace)


def find_explorer_call(cells: list[NotebookNode], index: int, language: str) -> ExplorerCall | None:
    """Return the first `rf.explore` call among the statements of `cells[index]`, or None."""
    cell = cells[index]
    if cell.cell_type != "code" or CALL_PREFIX not in cell.source:
        return None
    sources = [earlier.source for earlier in cells[:index] if is_runnable(earlier)]
    for statement in ast.parse(cell.source).body:
        call = getattr(statement, "value", None)
        if isinstance(call, ast.Call) and ast.unparse(call.func).startswith(CALL_PREFIX):
            variables = {node.id for node in ast.walk(call) if isinstance(node, ast.Name)}
            setup_sources = tuple(sources) if variables - {"rf"} else ()
            return ExplorerCall(call.func.attr, ast.unparse(call), setup_sources, language)
        sources.append(ast.unparse(statement))
    return None


def is_runnable(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and "raises-exception" not in get_tags(cell)
