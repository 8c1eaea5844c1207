"""Read and write .po and .mo files with Babel. An entry is a message with its translation."""

import ast
import re
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog
from babel.messages import Message as Entry
from babel.messages.mofile import write_mo
from babel.messages.pofile import generate_po, read_po

from translating.messages import Message

LOCALE = "zh_CN"
FUZZY = "fuzzy"
ADAPTED = "adapted"
UNLIMITED_WIDTH = 1_000_000  # With a width of 0, Babel still wraps the previous msgid.
PREVIOUS_ID_PATTERN = re.compile(r'\bmsgid((?:\s*"(?:[^"\\]|\\.)*")+)')


class ReproducibleCatalog(Catalog):
    """A catalogue with no date or Babel version in its header: equal entries give equal files."""

    mime_headers = [
        ("Project-Id-Version", "rf-teach"),
        ("Language", LOCALE),
        ("MIME-Version", "1.0"),
        ("Content-Type", "text/plain; charset=UTF-8"),
        ("Content-Transfer-Encoding", "8bit"),
        ("Plural-Forms", "nplurals=1; plural=0;\n"),
    ]


def build_catalog(entries: Iterable[Entry]) -> Catalog:
    catalog = ReproducibleCatalog(LOCALE, header_comment="#", fuzzy=False)
    for entry in entries:
        # Babel infers these flags from any % or brace, in prose and formulas too.
        entry.flags -= {"python-format", "python-brace-format"}
        catalog[entry.id] = entry
    return catalog


def build_entry(message: Message, chinese: str = "", flags: Iterable[str] = ()) -> Entry:
    if message.plural:
        forms = (message.english, message.plural)
        return Entry(forms, (chinese,), flags=flags, context=message.context)
    return Entry(message.english, chinese, flags=flags, context=message.context)


def get_message(entry: Entry) -> Message:
    english, plural = entry.id if entry.pluralizable else (entry.id, "")
    return Message(english, entry.context, plural)


def get_chinese(entry: Entry) -> str:
    return entry.string[0] if entry.pluralizable else entry.string


def is_translated(entry: Entry) -> bool:
    return bool(get_chinese(entry)) and not entry.fuzzy


def read_entries(path: Path) -> dict[Message, Entry]:
    """Return the entries of a .po file that have Chinese, stale or not."""
    with path.open(encoding="utf-8-sig") as file:
        catalog = read_po(file, abort_invalid=True)
    entries = {}
    for entry in catalog:
        if entry.id and get_chinese(entry):
            _restore_previous_id(entry)
            entries[get_message(entry)] = entry
    return entries


def _restore_previous_id(entry: Entry) -> None:
    """Parse the `#| msgid` lines, which Babel writes but reads back as translator comments."""
    lines = [comment[1:] for comment in entry.user_comments if comment.startswith("|")]
    entry.user_comments = [text for text in entry.user_comments if not text.startswith("|")]
    if match := PREVIOUS_ID_PATTERN.search("".join(lines)):
        entry.previous_id = [ast.literal_eval(match[1].strip())]


def format_po(entries: Iterable[Entry]) -> str:
    lines = generate_po(build_catalog(entries), include_previous=True, width=UNLIMITED_WIDTH)
    return "".join(lines).removesuffix("\n")


def compile_mo(entries: Iterable[Entry]) -> bytes:
    buffer = BytesIO()
    write_mo(buffer, build_catalog(filter(is_translated, entries)))
    return buffer.getvalue()
