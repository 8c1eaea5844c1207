"""Updating, merging, saving and building from catalogues, in a temporary directory."""

import gettext
import io
import random

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from translating import catalogue, edition, lessons, po
from translating.catalogue import get_catalogue
from translating.messages import LITERAL, TEXT, Message, extract_package_messages

PROSE = (
    "## Put a price on the question\n\nThere are 17 melons in the table.\n\n"
    "See [it](#Put-a-price-on-the-question)."
)
CODE = 'import rf_teach as rf\n\nrf.datasets.watermelon()["texture"]'


def clear_caches():
    """Forget what was read, as a new run of the tool would."""
    catalogue.load_stored_entries.cache_clear()
    get_catalogue.cache_clear()


@pytest.fixture
def package_messages(tmp_path, monkeypatch):
    """Redirect the catalogues to `tmp_path`. Return the package's messages, for a test to edit."""
    messages = {}
    monkeypatch.setattr(lessons, "get_source_paths", dict)
    monkeypatch.setattr(catalogue, "CATALOGUE_DIRECTORY", tmp_path)
    monkeypatch.setattr(catalogue, "extract_package_messages", lambda: messages)
    clear_caches()
    yield messages
    clear_caches()


@pytest.fixture
def write_lesson(tmp_path, monkeypatch, package_messages):
    """Save a small, translated lesson 3. Return a function that edits it and gets its catalogue."""
    path = tmp_path / "03_small.ipynb"
    monkeypatch.setattr(lessons, "get_source_paths", lambda: {"03": path})

    def write_lesson(prose=PROSE, code=CODE):
        nbformat.write(new_notebook(cells=[new_markdown_cell(prose), new_code_cell(code)]), path)
        clear_caches()
        return get_catalogue("03")

    lesson = write_lesson()
    heading, count, link = (message.id for message in lesson.get_untranslated())
    assert lesson.merge(f"@{heading} ## 给提问标价\n@{count} 表里有 17 个瓜。\n\n@{link} =\n") == []
    lesson.save()
    return write_lesson


def save_translation(name, message, chinese):
    assert get_catalogue(name).merge(f"@{message.id} {chinese}") == []
    get_catalogue(name).save()


def test_build_lesson_translates_table_anchors_and_language(write_lesson):
    prose, code = (cell.source for cell in edition.build_lesson("03").cells)
    assert prose == "## 给提问标价\n\n表里有 17 个瓜。\n\nSee [it](#给提问标价)."
    assert code.split("\n\n")[1:] == [
        'rf.set_language("zh")',
        'rf.datasets.watermelon("zh")["纹理"]',
    ]


def test_compile_catalogues_translates_section_like_its_heading(write_lesson):
    translations = gettext.GNUTranslations(io.BytesIO(edition.compile_catalogues(["03"])))
    assert translations.pgettext("lesson 3", "Put a price on the question") == "给提问标价"


@pytest.mark.parametrize(("chinese", "expected"), [("得分", "得分 "), ("得分：", "得分：")])
def test_merge_keeps_trailing_space_except_after_full_width_punctuation(
    package_messages, chinese, expected
):
    message = Message("Score: ")
    package_messages["plots"] = [message]
    save_translation("plots", message, chinese)
    assert get_catalogue("plots").translate(message) == expected


def test_only_changed_paragraph_becomes_stale_and_keeps_its_chinese(write_lesson):
    write_lesson(PROSE.replace("17", "18")).save()
    clear_caches()
    lesson = get_catalogue("03")
    (stale,) = lesson.get_untranslated()
    assert lesson.check() == [f"03 @{stale.id} 'There are 18 melons in the table.': stale"]
    assert lesson.get_chinese(stale) == "表里有 17 个瓜。"
    assert "numbers missing: 18" in lesson.merge(f"@{stale.id} ~")[0]
    assert lesson.translate(stale) == stale.english
    assert lesson.merge(f"@{stale.id} 表里有 18 个瓜。") == []
    assert lesson.check() == []


def test_stale_entry_keeps_translated_english_through_later_edits(write_lesson):
    for count in ["18", "19", "19"]:
        lesson = write_lesson(PROSE.replace("17", count))
        lesson.save()
    (stale,) = lesson.get_untranslated()
    assert lesson.entries[stale].previous_id == ["There are 17 melons in the table."]


def test_new_message_takes_no_chinese_from_a_current_one_or_another_kind(write_lesson):
    sentence = "There are 18 melons in the table."
    assert write_lesson(f"{PROSE}\n\n{sentence}").get_chinese(Message(sentence, TEXT)) == ""
    lesson = write_lesson("## Other", f"{CODE}\nname = {sentence!r}")
    assert lesson.get_chinese(Message(sentence, LITERAL)) == ""


@pytest.mark.parametrize("plural", ["", "{n} leaf nodes"])
def test_changed_plural_becomes_stale(package_messages, plural):
    message = Message("{n} leaf", plural="{n} leaves")
    package_messages["trees"] = [message]
    save_translation("trees", message, "{n} 个叶结点")
    package_messages["trees"] = [Message("{n} leaf", plural=plural)]
    clear_caches()
    assert get_catalogue("trees").get_untranslated() == [message]
    assert get_catalogue("trees").get_chinese(message) == "{n} 个叶结点"


@pytest.mark.parametrize("seed", range(10))
def test_moved_messages_keep_their_chinese_whichever_catalogues_are_saved(package_messages, seed):
    rng = random.Random(seed)
    names = ["data", "trees", "plots", "widgets"]
    translations = {Message(f"Message {index}"): f"消息 {index}" for index in range(8)}
    package_messages["data"] = list(translations)
    for message, chinese in translations.items():
        save_translation("data", message, chinese)

    for _ in range(5):
        owners = {message: rng.choice(names) for message in translations}
        for name in names:
            package_messages[name] = [message for message in owners if owners[message] == name]
        clear_caches()
        for name in rng.sample(names, rng.randint(1, len(names))):
            get_catalogue(name).save()
        clear_caches()
        actual = {key: get_catalogue(name).translate(key) for key, name in owners.items()}
        assert actual == translations


def test_po_file_round_trips_generated_text(tmp_path):
    rng = random.Random(0)
    pieces = [
        "a word",
        " ",
        "  ",
        "\n",
        "\t",
        '"',
        "\\",
        "\\n",
        "%s",
        "{n}",
        "#",
        "-",
        "熵",
        "msgid",
    ]

    def generate_text():
        return "".join(rng.choices(pieces, k=rng.randint(1, 60)))

    entries = {}
    for _ in range(300):
        plural = rng.choice(["", generate_text()])
        message = Message(generate_text(), rng.choice([None, TEXT]), plural)
        entry = po.build_entry(message, generate_text(), rng.choice([[], [po.ADAPTED]]))
        entries[message] = rng.choice([entry, catalogue.build_fuzzy_entry(message, entry)])
    path = tmp_path / "generated.po"
    path.write_text(po.format_po(entries.values()), encoding="utf-8")

    loaded = po.read_entries(path)
    assert po.format_po(loaded.values()) == path.read_text(encoding="utf-8")
    for message, expected in entries.items():
        actual = loaded[message]
        assert (actual.id, actual.string) == (expected.id, expected.string)
        assert (actual.flags, actual.previous_id) == (expected.flags, expected.previous_id)


def test_read_entries_accepts_an_editors_comments_and_wrapped_lines(tmp_path):
    path = tmp_path / "edited.po"
    lines = ["# A note", "#, fuzzy", '#| msgctxt "text"', '#| msgid ""', '#| "old "', '#| "text"']
    lines += ['msgctxt "text"', 'msgid "new text"', 'msgstr ""', '"旧"', '"文"']
    path.write_text("\n".join(lines), encoding="utf-8")
    entry = po.read_entries(path)[Message("new text", TEXT)]
    assert (entry.string, entry.previous_id) == ("旧文", ["old text"])
    assert entry.user_comments == ["A note"]


def test_compile_mo_omits_missing_and_stale_translations():
    entries = [
        po.build_entry(Message("leaf", plural="leaves"), "叶"),
        po.build_entry(Message("row", plural="rows")),
        po.build_entry(Message("tree"), "树", [po.FUZZY]),
    ]
    translations = gettext.GNUTranslations(io.BytesIO(po.compile_mo(entries)))
    assert translations.ngettext("leaf", "leaves", 2) == "叶"
    assert translations.ngettext("row", "rows", 2) == "rows"
    assert translations.gettext("tree") == "tree"


def test_extract_package_messages_assigns_each_to_one_catalogue():
    messages = [message for group in extract_package_messages().values() for message in group]
    assert len(messages) == len(set(messages)) > 1000
