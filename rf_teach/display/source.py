"""Listings of the package's own source, for display in lessons."""

import hashlib
import inspect
import pkgutil
from collections.abc import Callable
from itertools import groupby
from textwrap import dedent
from types import ModuleType

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from pygments.style import Style
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from rf_teach.display.html import render_html, render_preformatted
from rf_teach.language import tr
from rf_teach.migrations import migrate_source_name

type Definition = Callable | ModuleType

LISTING_TEMPLATE = (
    '<div style="border:1px solid rgba(128,128,128,0.35);margin:4px 0">'
    '<div style="padding:4px 12px;background-color:rgba(128,128,128,0.12)">{{ path }}</div>'
    "{{ code }}</div>"
)


class ThemeNeutralStyle(Style):
    """Syntax colors that are legible in both light and dark themes."""

    styles = {
        Keyword: "#a35bd6",
        Operator.Word: "#a35bd6",
        Name.Function: "#2b7bd6",
        Name.Class: "#2b7bd6",
        Name.Decorator: "#2b7bd6",
        String: "#23894e",
        Number: "#bf6211",
        Comment: "#737b85",
    }


class SourceListing:
    """The source of some definitions, grouped by file. `str()` returns it as plain text."""

    def __init__(self, definitions: list[Definition]) -> None:
        self.files: list[tuple[str, str]] = []
        for path, file_definitions in groupby(definitions, _get_path):
            sources = [dedent(inspect.getsource(definition)) for definition in file_definitions]
            self.files.append((path, "\n\n".join(sources).rstrip()))

    def __repr__(self) -> str:
        return "\n\n\n".join(f"# {path}\n{code}" for path, code in self.files)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        # A fingerprint lets a notebook test notice stale source without storing the code twice.
        fingerprint = hashlib.sha256(repr(self).encode()).hexdigest()[:12]
        paths = ", ".join(path for path, _ in self.files)
        return {
            "text/plain": f"Source from {paths} (fingerprint {fingerprint})",
            "text/html": "".join(_render_listing(path, code) for path, code in self.files),
        }


def source(*functions: str | Callable | property | ModuleType) -> SourceListing:
    """Show the source of functions, classes or modules of this package.

    Parameters
    ----------
    *functions : str, function, class or module
        Each definition, or its dotted name within the package, such as "trees.id3.build_id3_tree".

    Returns
    -------
    SourceListing
        A listing that displays itself in a notebook.

    Raises
    ------
    ValueError
        If a name is neither current nor one that a released lesson used.
    """
    if not functions:
        raise TypeError(tr('rf.source needs an argument, such as "trees.id3.build_id3_tree".'))
    return SourceListing([_get_definition(function) for function in functions])


def _get_definition(argument: str | Callable | property | ModuleType) -> Definition:
    value = _resolve_name(argument) if isinstance(argument, str) else argument
    if isinstance(value, property):
        value = value.fget
    definition = inspect.unwrap(value)  # type: ignore[arg-type]
    module = inspect.getmodule(definition)
    has_source = inspect.isroutine(definition) or isinstance(definition, type | ModuleType)
    if not (has_source and module and module.__name__.startswith("rf_teach.")):
        message = tr(
            "rf.source shows the functions and classes of rf_teach. Got {argument!r}.",
            argument=argument,
        )
        raise TypeError(message)
    return definition


def _resolve_name(name: str) -> object:
    current_name = migrate_source_name(name.removeprefix("rf_teach."))
    try:
        return pkgutil.resolve_name(f"rf_teach.{current_name}")
    except AttributeError, ImportError, ValueError:
        message = tr(
            "rf_teach has nothing named {name!r}. Give the package, the module and the "
            'function, such as "trees.id3.build_id3_tree".',
            name=name,
        )
        raise ValueError(message) from None


def _get_path(definition: Definition) -> str:
    module = getattr(definition, "__module__", definition.__name__)
    return module.replace(".", "/") + ".py"


def _render_listing(path: str, code: str) -> str:
    # The colors are inline, because an untrusted notebook drops style sheets.
    formatter = HtmlFormatter(style=ThemeNeutralStyle, noclasses=True, nowrap=True)
    highlighted = highlight(code, PythonLexer(), formatter).rstrip("\n")
    block = render_preformatted(Markup(highlighted), style="margin:0;padding:10px 12px")
    return render_html(LISTING_TEMPLATE, path=path, code=block)
