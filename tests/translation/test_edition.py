"""The committed Chinese edition is complete, and consistent with the English."""

import nbformat
import pytest
from fontTools.ttLib import TTFont
from translating import edition, lessons
from translating.catalogue import get_catalogue, list_catalogue_names

from rf_teach.display import chinese_font

SOURCE_PATHS = lessons.get_source_paths()
LESSON_NAMES = [name for name in SOURCE_PATHS if name.isdecimal()]
UPDATE_ADVICE = "Run: python3 run.py tools/translate.py update"


def assert_without_diff(condition, message):
    """Fail with `message` alone, because a diff of two whole files is unreadable."""
    if not condition:
        pytest.fail(message, pytrace=False)


def get_cell_contents(notebook):
    return [(cell.cell_type, cell.source, cell.metadata) for cell in notebook.cells]


@pytest.fixture(scope="module")
def catalogues():
    return [get_catalogue(name) for name in list_catalogue_names()]


def test_catalogues_pass_every_check(catalogues):
    errors = [error for catalogue in catalogues for error in catalogue.check()]
    assert_without_diff(not errors, "\n".join([*errors, "See docs/contributing.md."]))


def test_generated_files_are_up_to_date(catalogues):
    expected_texts = {catalogue.path: catalogue.format_po() for catalogue in catalogues}
    glossary_path = lessons.get_translation_path(SOURCE_PATHS[lessons.GLOSSARY])
    expected_texts[glossary_path] = edition.build_glossary()
    for path, expected in expected_texts.items():
        is_current = path.exists() and path.read_text(encoding="utf-8") == expected
        assert_without_diff(is_current, f"{path}: {UPDATE_ADVICE}")
    assert_without_diff(edition.MO_PATH.read_bytes() == edition.compile_catalogues(), UPDATE_ADVICE)


@pytest.mark.parametrize("name", LESSON_NAMES)
def test_stored_lesson_matches_build_lesson_and_english_numbers(name):
    path = lessons.get_translation_path(SOURCE_PATHS[name])
    assert_without_diff(path.exists(), f"{UPDATE_ADVICE} {name}")
    actual = get_cell_contents(nbformat.read(path, as_version=4))
    expected = get_cell_contents(edition.build_lesson(name))
    assert_without_diff(actual == expected, f"{UPDATE_ADVICE} {name}")
    assert edition.check_outputs(name, path) == []


def test_bundled_font_covers_every_translation(catalogues):
    used_characters = set()
    for catalogue in catalogues:
        for message in catalogue.entries:
            used_characters.update(chinese_font.CJK_PATTERN.findall(catalogue.get_chinese(message)))
    font_characters = set(map(chr, TTFont(chinese_font.FONT_PATH).getBestCmap()))
    assert used_characters - font_characters == set()
