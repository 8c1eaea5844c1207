"""Translate a code cell's comments and strings, and leave every other character unchanged.

A label is only displayed. A literal may also be a key or a column name, so it has one translation
throughout its notebook: strings that are equal in English stay equal.
"""

import ast
import copy
import io
import json
import re
import tokenize
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

from translating.messages import COMMENT, LABEL, LITERAL, Message

type Translator = Callable[[Message], str]

LABEL_KEYWORDS = {"alt", "title", "xlabel", "ylabel"}
LABEL_FUNCTION_PATTERN = re.compile(r"print|rf\.plot\.figure|.*\.set_(title|xlabel|ylabel)")
# The positional strings of these functions are identifiers, and are not translated.
LOOKUP_FUNCTION_PATTERN = re.compile(r"rf\.(check|hint|solution|source|datasets\.\w+)")
DIRECTIVE_PATTERN = re.compile(r"#\s*(noqa|fmt:|type:|NBVAL_)")
PLACEHOLDER_PATTERN = re.compile(r"\{\{|\}\}|\{(\d+)\}")


class Edit(NamedTuple):
    """A replacement of the source from `start` to `end`, which are offsets in UTF-8 bytes."""

    start: int
    end: int
    text: str


def translate_code(source: str, translate: Translator) -> str:
    translator = CodeTranslator(source, translate)
    edits = [*translator.iter_string_edits(ast.parse(source)), *translator.iter_comment_edits()]
    code = source.encode()
    for start, end, text in sorted(edits, reverse=True):
        code = code[:start] + text.encode() + code[end:]
    return code.decode()


class CodeTranslator:
    """Finds the edits that translate the source of one cell."""

    def __init__(self, source: str, translate: Translator) -> None:
        self.source = source
        self.translate = translate
        self.lines = source.split("\n")
        line_sizes = (len(line.encode()) + 1 for line in self.lines)
        self.line_offsets = list(accumulate(line_sizes, initial=0))

    def iter_string_edits(self, node: ast.AST, kind: str = LITERAL) -> Iterator[Edit]:
        """Yield an edit for each translated string under `node`. `kind` applies to `node` only."""
        if isinstance(node, ast.JoinedStr) or is_string(node):
            start = self.line_offsets[node.lineno - 1] + node.col_offset
            end = self.line_offsets[node.end_lineno - 1] + node.end_col_offset
            if isinstance(node, ast.JoinedStr):
                text = self._translate_f_string(node, kind)
            else:
                is_triple_quoted = self.source.encode().startswith(b'"""', start)
                text = self._translate_string(node, kind, is_triple_quoted)
            if text is not None:
                yield Edit(start, end, text)
            return

        function_name = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
        has_labels = (
            isinstance(node, ast.Expr)  # A docstring.
            or (isinstance(node, ast.keyword) and node.arg in LABEL_KEYWORDS)
            or LABEL_FUNCTION_PATTERN.fullmatch(function_name)
        )
        for child in ast.iter_child_nodes(node):
            if not (is_string(child) and LOOKUP_FUNCTION_PATTERN.fullmatch(function_name)):
                yield from self.iter_string_edits(child, LABEL if has_labels else LITERAL)

    def _translate_text(self, english: str, kind: str, line_number: int) -> str:
        if not has_words(english):
            return english
        needs_location = kind == LITERAL or "{0}" in english
        location = self.lines[line_number - 1].strip() if needs_location else ""
        return self.translate(Message(english, kind, location=location))

    def _translate_string(
        self, node: ast.Constant, kind: str, is_triple_quoted: bool
    ) -> str | None:
        """Return the new source of a string, or None if it is unchanged."""
        text = self._translate_text(node.value, kind, node.lineno)
        if text == node.value:
            return None
        if is_triple_quoted:
            lines = [quote_string(line)[1:-1] for line in text.split("\n")]
            return '"""' + "\n".join(lines) + '"""'
        return quote_string(text)

    def _translate_f_string(self, node: ast.JoinedStr, kind: str) -> str | None:
        """Return the new source of an f-string, or None if it is unchanged.

        The message has {0}, {1}, ... in place of the fields, so a translation cannot alter them.
        """
        english = ""
        fields = []
        translated_fields = []
        for part in node.values:
            if isinstance(part, ast.Constant):
                english += part.value.replace("{", "{{").replace("}", "}}")
            else:
                english += f"{{{len(fields)}}}"
                fields.append(format_field(part))
                translated_fields.append(format_field(self._translate_field(part, node.lineno)))
        text = self._translate_text(english, kind, node.lineno)
        if text == english and translated_fields == fields:
            return None

        def restore_field(match: re.Match[str]) -> str:
            return translated_fields[int(match[1])] if match[1] else match[0]

        return "f" + PLACEHOLDER_PATTERN.sub(restore_field, quote_string(text))

    def _translate_field(self, field: ast.FormattedValue, line_number: int) -> ast.FormattedValue:
        """Return a copy of an f-string's field, with its literals translated."""
        field = copy.deepcopy(field)
        for node in filter(is_string, ast.walk(field.value)):
            node.value = self._translate_text(node.value, LITERAL, line_number)
        return field

    def iter_comment_edits(self) -> Iterator[Edit]:
        for block in find_comment_blocks(self.source):
            lines = [token.string.removeprefix("#").removeprefix(" ") for token in block]
            english = "\n".join(lines)
            line_number, column = block[0].start
            text = self._translate_text(english, COMMENT, line_number)
            if text == english:
                continue
            preceding_code = self.lines[line_number - 1][:column]
            start = self.line_offsets[line_number - 1] + len(preceding_code.encode())
            end = self.line_offsets[line_number - 1 + len(block)] - 1
            separator = "\n" + " " * column + "# "
            yield Edit(start, end, "# " + separator.join(text.splitlines()))


def find_comment_blocks(source: str) -> list[list[tokenize.TokenInfo]]:
    """Return the comments. Consecutive full-line comments of equal indentation form one block."""
    blocks: list[list[tokenize.TokenInfo]] = []
    continuation = None  # The position at which a comment would continue the last block.
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type != tokenize.COMMENT or DIRECTIVE_PATTERN.match(token.string):
            continue
        is_full_line = token.line.lstrip().startswith("#")
        if is_full_line and token.start == continuation:
            blocks[-1].append(token)
        else:
            blocks.append([token])
        line_number, column = token.start
        continuation = (line_number + 1, column) if is_full_line else None
    return blocks


def has_words(text: str) -> bool:
    without_fields = re.sub(r"\{[^{}]*\}", "", text)
    return bool(re.search(r"[A-Za-z]{2}", without_fields))


def is_string(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def quote_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def format_field(field: ast.FormattedValue) -> str:
    """Return the source of an f-string's field, with its braces."""
    source = ast.unparse(field.value)
    if field.conversion > 0:
        source += f"!{chr(field.conversion)}"
    if field.format_spec:
        source += ":"
        for part in field.format_spec.values:
            source += part.value if is_string(part) else format_field(part)
    return f"{{{source}}}"
