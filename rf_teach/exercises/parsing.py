"""Parse a typed number or choice. Arithmetic on numbers is evaluated; code never is."""

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable, Mapping

MAX_EXPRESSION_LENGTH = 200

# Regular expressions and their replacements, which reduce normalized text to an expression. The
# book applies this same list, so each pattern must mean the same in JavaScript.
NUMBER_SUBSTITUTIONS = [
    ("。", "."),
    (r"[\t\r\n]", " "),
    (r"[ .,;]+$", ""),
    ("^[ \"'`“”‘’「」]+|[ .\"'`“”‘’「」]+$", ""),
    # Working before the number, and a unit after it. Between two numbers, ~ is an invalid range.
    (r"^.*[=≈<≤约]~?|^~|(bits?|payments?|比特|笔|个)$", ""),
    ("%", "/100"),
    (r"\.{6}|\^", "**"),  # A Chinese keyboard gives …… for ^, and 、 for /.
    ("[÷、]", "/"),
    ("×", "*"),
    ("[−–—]", "-"),
    (r"(?<=\d), (?=\d)|,", "."),
    ("^ +| +$", ""),
    (r"^(\d+)[ 又](\d+/\d+)$", r"\1+\2"),  # A mixed number, such as 22 2/7.
    (r"(?<![\d.])0+(?=\d)", ""),
]

_EXPRESSION = re.compile(r"[0-9.+\-*/()e ]+")
_CHOICE_PUNCTUATION = " \t\n.,;。\"'`“”‘’「」()[]【】"
_CHOICE_NOUNS = re.compile(r"node|penguin|[结节]点|企鹅")
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def normalize_text(text: str) -> str:
    """Return `text` with full-width characters in their plain forms, and 3² as 3^2."""
    with_powers = text.replace("²", "^2").replace("³", "^3")  # NFKC would make 3² into 32.
    return unicodedata.normalize("NFKC", with_powers)


def parse_number(text: str) -> float | None:
    """Evaluate a typed number.

    Parameters
    ----------
    text : str
        A number or arithmetic, such as 0.375, 0,375, 37.5%, 1 - (5/8)^2 or 3/8 = 0.375.

    Returns
    -------
    float or None
        The value, or None if `text` is anything else or is not finite.
    """
    expression = normalize_text(text).lower()
    for pattern, replacement in NUMBER_SUBSTITUTIONS:
        expression = re.sub(pattern, replacement, expression, flags=re.ASCII)
    if len(expression) > MAX_EXPRESSION_LENGTH or not _EXPRESSION.fullmatch(expression):
        return None
    try:
        return _evaluate_node(ast.parse(expression, mode="eval").body)
    except SyntaxError, ValueError, ArithmeticError, MemoryError:
        return None


def parse_choice(text: str, labels: Mapping[str, str]) -> str | None:
    """Find the choice that `text` names.

    Case, character width, surrounding punctuation and a noun, as in "node B", are ignored unless
    they are what distinguishes two choices.

    Parameters
    ----------
    text : str
        What was typed.
    labels : mapping of str to str
        Each choice, with its name in the learner's language. Either is accepted.

    Returns
    -------
    str or None
        The key of `labels`, or None if `text` names no choice or several.
    """
    if text in labels:
        return text
    for normalize in _strip_punctuation, _strip_nouns:
        typed = normalize(text)
        matches = [
            choice
            for choice, label in labels.items()
            if typed and typed in (normalize(choice), normalize(label))
        ]
        if len(matches) == 1:
            return matches[0]
    return None


def _strip_punctuation(text: str) -> str:
    return normalize_text(text).casefold().strip(_CHOICE_PUNCTUATION)


def _strip_nouns(text: str) -> str:
    return _strip_punctuation(_CHOICE_NOUNS.sub("", _strip_punctuation(text)))


def _evaluate_node(node: ast.expr) -> float:
    match node:
        case ast.Constant(int() | float() as number):
            value = float(number)
        case ast.UnaryOp(sign, operand):
            value = _OPERATORS[type(sign)](_evaluate_node(operand))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            value = _OPERATORS[type(sign)](_evaluate_node(left), _evaluate_node(right))
        case _:
            raise ValueError(f"{type(node).__name__} is not arithmetic.")
    if not math.isfinite(value):
        raise OverflowError(f"{value} is not finite.")
    return value
