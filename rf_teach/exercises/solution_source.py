"""Extract a solution's source, with the imports and definitions that it depends on."""

import ast
import inspect
import sys
import textwrap

from rf_teach.exercises import Choice, Function, Number, worked
from rf_teach.exercises.exercise import Exercise
from rf_teach.exercises.runner import AnyFunction


def get_solution_source(exercise: Exercise) -> str:
    """Return code that answers `exercise` when it is pasted into an empty notebook."""
    if isinstance(exercise, Function):
        return _get_standalone_source(exercise.solution)
    if isinstance(exercise, Number):
        decimals = max(4, exercise.places)
        return f"answer = {round(exercise.value, decimals):.10g}"
    assert isinstance(exercise, Choice)
    return f'answer = "{exercise.answer}"'


def _get_standalone_source(solution: AnyFunction) -> str:
    """Return the imports that `solution` needs, then its definitions in their module's order."""
    module = sys.modules[solution.__module__]
    module_source = inspect.getsource(module)
    statements_by_name = {
        name: statement
        for statement in ast.parse(module_source).body
        for name in _get_bound_names(statement)
    }
    if solution.__name__ not in statements_by_name:  # A lambda or a nested function.
        return textwrap.dedent(inspect.getsource(solution)).strip()

    imports: set[str] = set()
    worked_names: set[str] = set()  # Other exercises' solutions are imported, not repeated.
    definitions: set[ast.stmt] = set()
    stack = [solution.__name__]
    while stack:
        name = stack.pop()
        statement = statements_by_name[name]
        value = getattr(module, name)
        if value is not solution and _is_worked_solution(name, value):
            worked_names.add(name)
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            imports.add(_format_import(statement, name))
        elif statement not in definitions:
            definitions.add(statement)
            stack += _get_free_names(statement) & statements_by_name.keys()
    if worked_names:
        imports.add(f"from {worked.__name__} import {', '.join(sorted(worked_names))}")

    sorted_imports = sorted(imports, key=lambda line: (line.startswith("from"), line))
    blocks = ["\n".join(sorted_imports)]
    lines = module_source.splitlines()
    for definition in sorted(definitions, key=_get_first_line_number):
        start = _get_first_line_number(definition) - 1
        blocks.append("\n".join(lines[start : definition.end_lineno]))
    return "\n\n\n".join(blocks).strip()


def _is_worked_solution(name: str, value: object) -> bool:
    return inspect.isfunction(value) and getattr(worked, name, None) is value


def _format_import(statement: ast.Import | ast.ImportFrom, name: str) -> str:
    """Return `statement` reduced to the import of `name`."""
    alias = statement.names[_get_bound_names(statement).index(name)]
    prefix = f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else ""
    return f"{prefix}import {ast.unparse(alias)}"


def _get_first_line_number(statement: ast.stmt) -> int:
    decorators = getattr(statement, "decorator_list", [])
    return min(node.lineno for node in [statement, *decorators])


def _get_bound_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    return sorted(_collect_names(statement, ast.Store))


def _get_free_names(statement: ast.stmt) -> set[str]:
    parameters = {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
    return _collect_names(statement, ast.Load) - _collect_names(statement, ast.Store) - parameters


def _collect_names(statement: ast.stmt, context: type[ast.expr_context]) -> set[str]:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, context)}
