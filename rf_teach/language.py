"""The language of what learners read. Each message is a whole sentence, looked up with gettext."""

import gettext
from collections.abc import Iterable
from difflib import get_close_matches
from functools import reduce
from pathlib import Path

LANGUAGES = ("en", "zh")
CATALOGUES = Path(__file__).parent / "locale"

current = "en"
_catalogue = gettext.NullTranslations()


def set_language(language: str) -> None:
    """Set the language of messages, captions and labels.

    Parameters
    ----------
    language : {"en", "zh"}
        English, or Simplified Chinese.
    """
    global current, _catalogue
    if language not in LANGUAGES:
        raise ValueError(f"language must be 'en' or 'zh'. Got {language!r}.")
    _catalogue = gettext.translation("rf_teach", CATALOGUES, [language], fallback=True)
    current = language


def tr(message: str, /, **values: object) -> str:
    """Translate `message` to the current language, and fill its {fields} from `values`."""
    translated = _catalogue.gettext(message) if message else message
    return translated.format(**values) if values else translated


def tr_in(context: str, message: str, /) -> str:
    """Translate a `message` whose meaning depends on `context`, such as "right"."""
    return _catalogue.pgettext(context, message)


def tr_plural(singular: str, plural: str, n: float, /, **values: object) -> str:
    """Translate a message whose wording depends on the field {n}."""
    message = _catalogue.ngettext(singular, plural, 1 if n == 1 else 2)  # It takes no fraction.
    return message.format(**{"n": n, **values})


def translatable(message: str) -> str:
    """Mark a constant for the catalogue. Pass it through `tr` when it is shown."""
    return message


def format_list(values: Iterable[object], max_count: int | None = None, separator: str = "") -> str:
    """Join `values`. Beyond `max_count` of them, say how many are left out."""
    items = list(map(str, values))
    separator = separator or get_list_separator()
    if max_count is None or len(items) <= max_count + 1:
        return separator.join(items)
    shown = separator.join(items[:max_count])
    return tr("{some} and {n} more", some=shown, n=len(items) - max_count)


def get_list_separator() -> str:
    """Return the comma that the current language puts between the items of a list."""
    return tr_in("between the items of a list", ", ")


def join_sentences(parts: Iterable[str]) -> str:
    """Join sentences with a space, or in Chinese with none."""
    return reduce(lambda first, second: tr("{first} {second}", first=first, second=second), parts)


def format_unknown_name(namespace: str, name: str, known_names: Iterable[str]) -> str:
    """Return the error for an unknown public name. IPython would suggest no similar one."""
    parts = [tr("{namespace} has no {name!r}.", namespace=namespace, name=name)]
    if matches := get_close_matches(name, known_names, 1):
        parts.append(tr("Did you mean {near}?", near=repr(matches[0])))
    return join_sentences(parts)
