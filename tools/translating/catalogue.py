"""A catalogue: the stored translations of one .po file, updated to the current English."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import batched

from rf_teach.filesystem import write_file
from translating import LANGUAGE, ROOT, checks, lessons, po
from translating.messages import LABEL, LITERAL, Message, extract_package_messages
from translating.po import ADAPTED, FUZZY, Entry

CATALOGUE_DIRECTORY = ROOT / "translations" / LANGUAGE
# Full-width punctuation includes its own spacing.
REDUNDANT_SPACE_PATTERN = re.compile("(?<=[、，；：。]) $")
MERGE_ID_PATTERN = re.compile(r"^@([0-9a-f]{6})(!?)(?: |$)", re.MULTILINE)


def list_catalogue_names() -> list[str]:
    return list(lessons.get_source_paths() | extract_package_messages())


@cache
def load_stored_entries() -> dict[str, dict[Message, Entry]]:
    """Read every .po file, by name. One snapshot is taken, before any catalogue is saved."""
    paths = sorted(CATALOGUE_DIRECTORY.glob("*.po"))
    return {path.stem: po.read_entries(path) for path in paths}


@cache
def get_catalogue(name: str) -> Catalogue:
    return Catalogue(name)


class Catalogue:
    """The messages of a lesson, the glossary or a subpackage, each with its entry."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.path = CATALOGUE_DIRECTORY / f"{name}.po"
        messages = []
        self._uses_watermelons = False
        if source_path := lessons.get_source_paths().get(name):
            messages += lessons.extract_messages(source_path)
            self._uses_watermelons = lessons.WATERMELON_CALL in source_path.read_text("utf-8")
        messages += extract_package_messages().get(name, [])

        self.entries = {message: self._find_entry(message) for message in messages}
        stored = load_stored_entries().get(name, {})
        obsolete = {key: entry for key, entry in stored.items() if key not in self.entries}
        new_messages = [key for key, entry in self.entries.items() if not po.get_chinese(entry)]
        self.entries |= find_fuzzy_entries(new_messages, obsolete)

        # The catalogues that this one's obsolete messages have moved to.
        self._successors = [
            other_name
            for other_name, other_messages in extract_package_messages().items()
            if not obsolete.keys().isdisjoint(other_messages)
        ]

    def _find_entry(self, message: Message) -> Entry:
        """Return the stored entry of `message`, or else a new one."""
        stored = load_stored_entries()
        files = [stored.get(self.name, {})]
        if not message.is_from_notebook:  # Its code may have moved to another directory.
            files += stored.values()
        candidates = [entries[message] for entries in files if message in entries]
        if not candidates:
            return po.build_entry(message, self._get_watermelon_name(message))

        entry = next(filter(po.is_translated, candidates), candidates[0])
        if po.get_message(entry).plural == message.plural:
            return entry
        return build_fuzzy_entry(message, entry)

    def _get_watermelon_name(self, message: Message) -> str:
        """Return the Chinese of a watermelon feature or category, or an empty string."""
        is_name = self._uses_watermelons and message.context in (LABEL, LITERAL)
        if not is_name or message.english in ("yes", "no"):  # The weather table has these too.
            return ""
        return lessons.load_watermelon_names().get(message.english, "")

    def get_chinese(self, message: Message) -> str:
        """Return the Chinese of `message` even if it is stale, or an empty string."""
        return po.get_chinese(self.entries[message])

    def translate(self, message: Message) -> str:
        """Return the Chinese of `message`, or its English if the Chinese is missing or stale."""
        if message in self.entries and po.is_translated(self.entries[message]):
            return self.get_chinese(message)
        return message.english

    def get_untranslated(self) -> list[Message]:
        """Return the messages whose Chinese is missing or stale."""
        return [message for message, entry in self.entries.items() if not po.is_translated(entry)]

    def check(self) -> list[str]:
        """Return an error for each translation that is missing, stale or inconsistent."""
        errors = self._find_errors(self.entries)
        return [f"{self.name} {error}" for error in errors.values()]

    def _find_errors(self, messages: Iterable[Message]) -> dict[Message, str]:
        """Return an error line for each of `messages` that fails a check."""
        literals = {
            key.english: self.translate(key) for key in self.entries if key.context == LITERAL
        }
        errors = {}
        for message in messages:
            if failures := self._check_message(message, literals):
                errors[message] = f"@{message.id} {message.english[:60]!r}: {'; '.join(failures)}"
        return errors

    def _check_message(self, message: Message, literals: dict[str, str]) -> list[str]:
        """Return the failed checks. `literals` maps each literal to its current translation."""
        entry = self.entries[message]
        chinese = po.get_chinese(entry)
        if not po.is_translated(entry):
            return ["stale" if chinese else "missing"]

        failures = checks.check_syntax(message, chinese)
        if message.context == LITERAL and list(literals.values()).count(chinese) > 1:
            failures.append("another literal has the same text, so two keys would become one")
        if ADAPTED not in entry.flags:
            renamed = {old: new for old, new in literals.items() if old != new}
            names = lessons.load_watermelon_names() | renamed
            failures += checks.check_content(message, chinese, names)
        return failures

    def merge(self, text: str) -> list[str]:
        """Apply the `@id Chinese` lines of `text`, and return errors. Invalid ones become stale."""
        messages_by_id = {message.id: message for message in self.entries}
        errors = []
        merged = []
        preamble, *fields = MERGE_ID_PATTERN.split(text)
        if preamble.strip():
            errors.append(f"This has no @id before it: {preamble.strip()[:60]!r}")
        for message_id, adapted_mark, body in batched(fields, 3, strict=True):
            if message_id not in messages_by_id:
                errors.append(f"@{message_id} is not in {self.name}. Has its English changed?")
                continue
            message = messages_by_id[message_id]
            chinese = self._parse_translation(message, body.strip())
            flags = [ADAPTED] if adapted_mark else []
            self.entries[message] = po.build_entry(message, chinese, flags)
            merged.append(message)

        for message, error in self._find_errors(merged).items():
            self.entries[message].flags.add(FUZZY)
            errors.append(error)
        return errors

    def _parse_translation(self, message: Message, body: str) -> str:
        """Expand `=` and `~`, and give `body` the leading and trailing space of its English."""
        english = message.source_text
        shorthands = {"=": english, "~": self.get_chinese(message)}
        chinese = shorthands.get(body, body).strip()
        if not chinese:
            return ""
        padded = english.replace(english.strip(), chinese)
        return REDUNDANT_SPACE_PATTERN.sub("", padded)

    def format_po(self) -> str:
        return po.format_po(self.entries.values())

    def save(self) -> None:
        """Write the .po file, after those that take over its translations, so that none is lost."""
        while self._successors:
            get_catalogue(self._successors.pop()).save()
        write_file(self.path, self.format_po().encode(), overwrite=True)


def find_fuzzy_entries(
    messages: list[Message], obsolete: Mapping[Message, Entry]
) -> dict[Message, Entry]:
    """Return a stale entry for each of `messages` that resembles an `obsolete` one of its kind."""
    fuzzy_entries = {}
    for context in {message.context for message in messages}:  # Babel matches across contexts.
        targets = [message for message in messages if message.context == context]
        catalog = po.build_catalog(entry for entry in obsolete.values() if entry.context == context)
        catalog.update(po.build_catalog(map(po.build_entry, targets)))
        for message in targets:
            if previous_id := catalog.get(message.english, context).previous_id:
                previous_entry = obsolete[Message(previous_id[0], context)]
                fuzzy_entries[message] = build_fuzzy_entry(message, previous_entry)
    return fuzzy_entries


def build_fuzzy_entry(message: Message, previous_entry: Entry) -> Entry:
    """Return a stale entry with the Chinese of `previous_entry`, and the English it translates."""
    entry = po.build_entry(message, po.get_chinese(previous_entry), [FUZZY])
    entry.previous_id = previous_entry.previous_id or [po.get_message(previous_entry).english]
    return entry
