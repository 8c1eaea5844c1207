"""Check that both languages have equal numbers, formulas, code, fields, links and layout."""

import re
from collections import Counter
from collections.abc import Iterator

from nbformat import NotebookNode
from website.cells import MARKDOWN, get_tags
lazy from bs4 import BeautifulSoup

from translating.messages import COMMENT, LITERAL, TEXT, Message

NUMBER_PATTERN = re.compile(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?")
CODE_PATTERN = re.compile(r"`([^`\n]+)`")
FIELD_PATTERN = re.compile(r"\{[^{}]*\}")
FORMULA_PATTERN = re.compile(r"\$\$.+?\$\$|(?<!\\)\$[^$\n]+\$", re.DOTALL)
LINK_PATTERN = re.compile(r"\]\(([^)\s]+)\)|(?<!\]\()(https?://[\w./?=&%#~-]*[\w/])", re.ASCII)
UNSAFE_LITERAL_CHARACTERS = set("\"'\\\n")

CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
TENS = "thirty forty fifty sixty seventy eighty ninety hundred"
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
NUMBER_WORDS = {
    **{word: n for n, word in enumerate(CARDINALS.split())},
    **{word: 10 * n for n, word in enumerate(TENS.split(), start=3)},
    **{word: n for n, word in enumerate(ORDINALS.split(), start=1)},
    "thousand": 1000,
}


def check_content(message: Message, chinese: str, names: dict[str, str]) -> list[str]:
    """Return how `chinese` differs from its English. Inline code may use the Chinese `names`."""
    english = message.source_text
    failures = [
        *compare_numbers(english, chinese),
        *compare_sets("code", extract_code(english, names), extract_code(chinese, names)),
        *compare_sets("links", extract_links(english), extract_links(chinese)),
    ]
    if message.context == TEXT:
        failures += compare_sets("formulas", extract_formulas(english), extract_formulas(chinese))
    return failures


def check_syntax(message: Message, chinese: str) -> list[str]:
    """Return what would raise or render wrongly. These checks apply to free adaptations too."""
    english = message.source_text
    if message.context == COMMENT:
        return []
    if message.context == TEXT:
        return list(check_markdown(english, chinese))
    added_characters = set(chinese) - set(english)
    if message.context == LITERAL and added_characters & UNSAFE_LITERAL_CHARACTERS:
        return ["a literal may be inside an f-string: use “” for quotes, and add no \\ or line"]
    return list(check_fields(english, chinese))


def check_markdown(english: str, chinese: str) -> Iterator[str]:
    if count_literal_asterisks(chinese) > count_literal_asterisks(english):
        yield "a * shows as it is: put punctuation outside the stars, as in **预测**："
    if count_block_tags(english) != count_block_tags(chinese):
        yield "the heading level, paragraphs, list items or table cells differ"


def check_fields(english: str, chinese: str) -> Iterator[str]:
    english_fields = set(FIELD_PATTERN.findall(english))
    chinese_fields = set(FIELD_PATTERN.findall(chinese))
    yield from compare_sets("fields", english_fields, chinese_fields)
    if count_unclosed_braces(english) != count_unclosed_braces(chinese):
        yield "the braces are unbalanced"


def compare_sets(kind: str, english: set[str], chinese: set[str]) -> Iterator[str]:
    if missing := english - chinese:
        yield f"{kind} missing: {', '.join(sorted(missing))}"
    if added := chinese - english:
        yield f"{kind} added: {', '.join(sorted(added))}"


def compare_numbers(english: str, chinese: str) -> Iterator[str]:
    """Yield the differences in numbers. One that `english` spells out may become digits."""
    expected = extract_numbers(english)
    words = re.findall("[a-z]+", english.lower())
    spelled_out = {str(NUMBER_WORDS[word]) for word in words if word in NUMBER_WORDS}
    optional = spelled_out - expected
    return compare_sets("numbers", expected, extract_numbers(chinese) - optional)


def extract_numbers(text: str) -> set[str]:
    return {number.replace(",", "") for number in NUMBER_PATTERN.findall(text)}


def extract_code(text: str, names: dict[str, str]) -> set[str]:
    """Return the inline code of `text`, with each key of `names` replaced by its value."""
    longest_first = sorted(names, key=len, reverse=True)
    alternatives = "|".join(map(re.escape, longest_first)) or "(?!)"
    name_pattern = re.compile(rf"(?<!\w)(?:{alternatives})(?!\w)")
    spans = CODE_PATTERN.findall(text)
    return {name_pattern.sub(lambda match: names[match[0]], span) for span in spans}


def extract_links(text: str) -> set[str]:
    return {target or bare_url for target, bare_url in LINK_PATTERN.findall(text)}


def extract_formulas(text: str) -> set[str]:
    r"""Return the formulas without whitespace or the words in \text{}, which are translated."""
    formulas = FORMULA_PATTERN.findall(CODE_PATTERN.sub("", text))
    return {re.sub(r"(?<=\\text\{)[^{}]*|\s", "", formula) for formula in formulas}


def count_unclosed_braces(text: str) -> int:
    return text.count("{") - text.count("}")


def count_literal_asterisks(text: str) -> int:
    inline_tokens = (child for token in MARKDOWN.parse(text) for child in token.children or [])
    return sum(token.content.count("*") for token in inline_tokens if token.type == "text")


def count_block_tags(text: str) -> Counter[str]:
    return Counter(token.tag for token in MARKDOWN.parse(text))


def extract_output_text(cell: NotebookNode) -> str:
    """Return the text of a cell's stored outputs, including diagrams and alt text."""
    parts = []
    for output in cell.outputs:
        data = output.get("data", {})
        if markup := data.get("text/html", "") + data.get("image/svg+xml", ""):
            document = BeautifulSoup(markup, "html.parser")
            for tag in document.select("style, script, title"):
                tag.extract()
            parts.append(document.get_text(" "))
            parts += [image.get("alt", "") for image in document.select("img")]
        elif "image/png" not in data:
            parts.append(output.get("text") or data.get("text/plain") or output.get("evalue", ""))
    return re.sub(r"\s+", " ", " ".join(parts)).strip()


def compare_outputs(english: NotebookNode, chinese: NotebookNode, exempt: list[str]) -> list[str]:
    """Return an error for each cell whose numbers differ, unless it has code from `exempt`."""
    errors = []
    for index, (cell, translation) in enumerate(zip(english.cells, chinese.cells, strict=True)):
        if cell.cell_type != "code" or "nbval-ignore-output" in get_tags(cell):
            continue
        if any(code in cell.source for code in exempt):
            continue
        for failure in compare_numbers(extract_output_text(cell), extract_output_text(translation)):
            errors.append(f"cell {index} ({cell.source.splitlines()[-1]}): {failure}")
    return errors
