"""Mutation tests: each mutant of a worked solution is rejected, or is listed as equivalent."""

import ast
from collections import defaultdict
from copy import replace
from itertools import count, pairwise

import pytest

from rf_teach.exercises.solution_source import get_solution_source

OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
SIMILAR_NAME_PAIRS = [
    ("min", "max"),
    ("idxmin", "idxmax"),
    ("argmin", "argmax"),
    ("sum", "mean"),
    ("any", "all"),
    ("log2", "log"),
    ("loc", "iloc"),
]
SIMILAR_NAMES = dict(SIMILAR_NAME_PAIRS) | {second: first for first, second in SIMILAR_NAME_PAIRS}
CASTS = {"int", "float", "bool"}  # Removing one changes only a type that `are_equal` ignores.
MAX_ITERATIONS = 20_000


def iter_replacements(node, adjacent_names):
    """Yield the mutations of `node` itself, without those of its descendants."""
    match node:
        case ast.operator() | ast.boolop() | ast.cmpop():
            yield from (operator() for operator in OPERATORS.get(type(node), []))
        case ast.BinOp(left, operator, right):
            yield from (left, right)
            if isinstance(operator, ast.Sub | ast.Div):
                yield replace(node, left=right, right=left)
        case ast.UnaryOp(operand=operand) | ast.Subscript(value=operand, ctx=ast.Load()):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(float(value)):
            yield ast.Constant(value + 0.05)
        case ast.Name(name, ast.Load()) if name in SIMILAR_NAMES:
            yield replace(node, id=SIMILAR_NAMES[name])
        case ast.Name(name, ast.Load()):
            yield from (replace(node, id=other) for other in sorted(adjacent_names[name]))
        case ast.Attribute(attr=name) if name in SIMILAR_NAMES:
            yield replace(node, attr=SIMILAR_NAMES[name])
        case ast.Call(callee, arguments, keywords):
            for index in range(len(keywords)):
                yield replace(node, keywords=keywords[:index] + keywords[index + 1 :])
            if isinstance(callee, ast.Attribute):
                yield callee.value
            if len(arguments) == 1 and ast.unparse(callee) not in CASTS:
                yield arguments[0]
        case ast.IfExp():
            yield from (node.body, node.orelse)
        case ast.If():
            yield from (replace(node, test=ast.Constant(value)) for value in (True, False))
        case ast.While():
            yield ast.If(node.test, node.body, [])
        case ast.AugAssign():
            yield ast.Assign([node.target], node.value, lineno=0)
        case ast.For():  # Skip the first or the last iteration.
            for subscript in "1:", ":-1":
                expression = f"list({ast.unparse(node.iter)})[{subscript}]"
                yield replace(node, iter=ast.parse(expression, mode="eval").body)


def iter_mutations(node, adjacent_names):
    """Yield each copy of `node` that has one mutation, at any depth."""
    if not isinstance(node, ast.AST):
        return
    yield from iter_replacements(node, adjacent_names)
    for field, value in ast.iter_fields(node):
        if isinstance(value, list):
            for index, item in enumerate(value):
                for mutation in iter_mutations(item, adjacent_names):
                    yield replace(node, **{field: [*value[:index], mutation, *value[index + 1 :]]})
        elif field not in ("annotation", "returns"):
            for mutation in iter_mutations(value, adjacent_names):
                yield replace(node, **{field: mutation})


def find_adjacent_names(tree):
    """Map each name to its neighbors in parameter lists and in tuple assignments."""
    adjacent_names = defaultdict(set)
    for node in ast.walk(tree):
        names = []
        if isinstance(node, ast.arguments):
            names = [argument.arg for argument in node.args]
        elif isinstance(node, ast.Tuple) and isinstance(node.ctx, ast.Store):
            names = [element.id for element in node.elts if isinstance(element, ast.Name)]
        for first, second in pairwise(names):
            adjacent_names[first].add(second)
            adjacent_names[second].add(first)
    return adjacent_names


def iter_mutants(source):
    """Yield the first changed line and the source of each distinct mutant."""
    tree = ast.parse(source)
    original_lines = ast.unparse(tree).splitlines()
    mutations = iter_mutations(tree, find_adjacent_names(tree))
    for mutant_source in dict.fromkeys(map(ast.unparse, mutations)):
        for line, original_line in zip(mutant_source.splitlines(), original_lines, strict=False):
            if line != original_line:
                yield line.strip(), mutant_source
                break


def define_function(source, name):
    """Execute `source` and return `name`. An infinite `while` loop raises before the timeout."""
    iterations = count()

    def count_iteration():
        assert next(iterations) < MAX_ITERATIONS
        return True

    namespace = {"count_iteration": count_iteration}
    exec(source.replace("    while ", "    while count_iteration() and "), namespace)
    return namespace[name]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")  # The compiler warns about some mutants.
def test_is_correct_rejects_every_nonequivalent_mutant(function, get_answers):
    equivalent_lines = set(get_answers("EQUIVALENT", function))
    mutants = list(iter_mutants(get_solution_source(function)))
    assert len(mutants) >= 3
    surviving_lines = [
        line
        for line, source in mutants
        if line not in equivalent_lines
        and function.is_correct(define_function(source, function.name))
    ]
    assert not surviving_lines, "These mutated lines still pass:\n" + "\n".join(surviving_lines)
    mutated_lines = {line for line, _ in mutants}
    assert equivalent_lines <= mutated_lines, "EQUIVALENT lists a line that is not a mutant."


def test_iter_mutants_includes_common_mistakes():
    lines = {line for line, _ in iter_mutants("def f(a, b):\n    return max(a) <= b - 1")}
    expected = {"max(a) < b - 1", "min(a) <= b - 1", "max(b) <= b - 1", "max(a) <= b", "a <= b - 1"}
    assert {f"return {expression}" for expression in expected} <= lines
