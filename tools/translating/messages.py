"""The `Message` type, and the extraction of messages from the package's source."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from pathlib import Path

from translating import ROOT

# The kinds of message in a notebook. A catalogue stores the kind as the message's context.
TEXT = "text"
COMMENT = "comment"
LABEL = "label"
LITERAL = "literal"
NOTEBOOK_KINDS = (TEXT, COMMENT, LABEL, LITERAL)

# A message that several directories use belongs to the catalogue of the first one.
DIRECTORY_ORDER = (
    "data",
    "trees",
    "forests",
    "display",
    "diagrams",
    "plots",
    "widgets",
    "project",
    "exercises",
    "classroom",
    "launch",
    "course",
    "website",
)
MIN_STANDALONE_WORDS = 3  # A shorter message is shown to the translator with its source line.


@dataclass(frozen=True)
class Message:
    """An English text to translate. `location` is shown to the translator, and is not stored."""

    english: str
    context: str | None = None
    plural: str = field(default="", compare=False)
    location: str = field(default="", compare=False)

    @property
    def id(self) -> str:
        return sha256(f"{self.context} {self.english}".encode()).hexdigest()[:6]

    @property
    def is_from_notebook(self) -> bool:
        return self.context in NOTEBOOK_KINDS

    @property
    def source_text(self) -> str:
        """The text that the Chinese corresponds to: the plural form, if there is one."""
        return self.plural or self.english


def iter_module_messages(path: Path) -> Iterator[Message]:
    """Yield the literals that a module passes to `tr`, `tr_in`, `tr_plural` and `translatable`."""
    source = path.read_text(encoding="utf-8")
    lines = source.splitlines()
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    calls.sort(key=lambda call: (call.lineno, call.col_offset))
    for call in calls:
        function_name = getattr(call.func, "id", None)
        constants = [arg.value if isinstance(arg, ast.Constant) else None for arg in call.args]
        context = None
        plural = ""
        match function_name, constants:
            case "tr" | "translatable", [str(english)]:
                pass
            case "tr_in", [str(context), str(english)]:
                pass
            case "tr_plural", [str(english), str(plural), *_]:
                pass
            case _:
                continue
        location = path.stem
        if len(english.split()) < MIN_STANDALONE_WORDS:
            location += f": {lines[call.lineno - 1].strip()}"
        yield Message(english, context, plural, location)


def get_catalogue_name(module_path: Path) -> str:
    """Return a module's lesson number if it defines exercises, otherwise its subpackage's name."""
    if module_path.match("exercises/lesson_*"):
        return module_path.stem.removeprefix("lesson_")
    return module_path.relative_to(ROOT).parts[1].removesuffix(".py")


@cache
def extract_package_messages() -> dict[str, list[Message]]:
    """Return the package's and the book's messages by catalogue name. Each is in one catalogue."""
    from rf_teach.exercises.export import iter_static_strings

    usages: dict[str, list[Message]] = {name: [] for name in DIRECTORY_ORDER}
    for path in sorted([*ROOT.glob("rf_teach/**/*.py"), *ROOT.glob("tools/website/*.py")]):
        usages.setdefault(get_catalogue_name(path), []).extend(iter_module_messages(path))
    for exercise, text in iter_static_strings():
        if text != exercise.section:  # A section uses the translation of its heading.
            message = Message(text, location=f"exercise {exercise.number}")
            usages.setdefault(f"{exercise.lesson:02}", []).append(message)

    catalogues: dict[str, list[Message]] = {}
    seen = set()
    for name, messages in usages.items():
        for message in messages:
            if message not in seen:
                seen.add(message)
                catalogues.setdefault(name, []).append(message)
    return catalogues
