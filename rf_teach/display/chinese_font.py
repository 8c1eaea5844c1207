"""The bundled Chinese font: registering it with matplotlib and Graphviz, and embedding it in SVG.

Nothing is loaded until some text is Chinese. An installed font supplies the rarer characters.
"""

import ctypes
import os
import re
from contextlib import suppress
from functools import cache, lru_cache
from io import BytesIO
from pathlib import Path

lazy from fontTools.fontBuilder import FontBuilder
lazy from fontTools.pens.ttGlyphPen import TTGlyphPen
lazy from fontTools.ttLib import TTFont
lazy from fontTools.ttLib.tables._g_l_y_f import Glyph
lazy from matplotlib import font_manager
lazy from pygraphviz import _graphviz

from rf_teach.display.html import encode_data_uri
from rf_teach.language import tr

type GlyphMetrics = tuple[int, int]  # The advance width and the left side bearing.

CJK_PATTERN = re.compile(
    "[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]"
)
FONT_FAMILY = "RF Teach Sans SC"
FONT_PATH = Path(__file__).parent / "typeface" / "RFTeachSansSC.ttf"
FALLBACK_FAMILIES = (
    "Noto Sans CJK SC",
    "Noto Sans SC",
    "Source Han Sans SC",
    "Microsoft YaHei",
    "SimHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Arial Unicode MS",
    "Noto Sans CJK JP",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Droid Sans Fallback",
)
UNITS_PER_EM = 1000
ASCENT = 905  # Arial's ascent and descent, so that the two fonts have the same line height.
DESCENT = 212
LICENSE_NAME_IDS = (0, 13, 14)  # The copyright, the license and its URL, in a font's name table.


def get_matplotlib_families(text: str) -> list[str]:
    """Return the font families that matplotlib needs for the Chinese characters of `text`."""
    _register_with_matplotlib()
    return [FONT_FAMILY, *get_fallback_families(text)]


def get_fallback_families(text: str) -> list[str]:
    """Return an installed font family if the bundled font lacks a Chinese character of `text`."""
    if _get_glyph_names().keys() >= set(CJK_PATTERN.findall(text)):
        return []
    return _find_installed_families()


@cache
def _find_installed_families() -> list[str]:
    """Return the first installed fallback family. If there is none, print what to install."""
    manager = font_manager.fontManager
    if not any(font.name in FALLBACK_FAMILIES for font in manager.ttflist):
        # matplotlib caches its font list, and misses any font that was installed later.
        known_paths = {font.fname for font in manager.ttflist}
        for path in set(font_manager.findSystemFonts()) - known_paths:
            with suppress(OSError, RuntimeError):  # matplotlib does not support every font format.
                manager.addfont(path)
    installed_families = manager.get_font_names()
    for family in FALLBACK_FAMILIES:
        if family in installed_families:
            return [family]
    print(
        tr(
            "Some of these characters need the font Noto Sans CJK. Install it "
            "(Debian or Ubuntu: apt install fonts-noto-cjk) and restart the kernel."
        )
    )
    return []


@cache
def _register_with_matplotlib() -> None:
    for weight in 400, 700:  # Without a bold entry, matplotlib logs a warning for bold text.
        entry = font_manager.FontEntry(
            fname=str(FONT_PATH), name=FONT_FAMILY, weight=weight, size="scalable"
        )
        font_manager.fontManager.ttflist.append(entry)


@cache
def register_with_graphviz() -> None:
    """Add the bundled font to the Fontconfig that Graphviz links to, for this process only."""
    with suppress(AttributeError, OSError):  # Windows has no Fontconfig, and has Chinese fonts.
        ctypes.CDLL(_graphviz.__file__).FcConfigAppFontAddFile(None, os.fsencode(FONT_PATH))


def render_font_face(text: str) -> str:
    """Return an SVG `<style>` element that embeds the bundled font's glyphs for `text`."""
    characters = frozenset(_get_glyph_names().keys() & set(text))
    return _render_subset_font_face(characters) if characters else ""


@lru_cache(64)
def _render_subset_font_face(characters: frozenset[str]) -> str:
    # `fontTools.subset` parses the whole font for every subset, and takes five times as long.
    font = _load_font()
    glyphs = {}
    for character in characters:
        name = _get_glyph_names()[character]
        glyphs[character] = (font["glyf"][name], font["hmtx"][name])
    uri = encode_data_uri(build_font(glyphs, font), "font/ttf")
    return f'<style>@font-face{{font-family:"{FONT_FAMILY}";src:url({uri})}}</style>\n'


def build_font(glyphs: dict[str, tuple[Glyph, GlyphMetrics]], source_font: TTFont) -> bytes:
    """Return a TrueType font of `glyphs`, keyed by character, with the license of `source_font`."""
    outlines = {".notdef": TTGlyphPen(None).glyph()}
    metrics = {".notdef": (UNITS_PER_EM, 0)}
    character_map = {}
    for character in sorted(glyphs):
        name = f"uni{ord(character):04X}"
        character_map[ord(character)] = name
        outlines[name], metrics[name] = glyphs[character]
    names: dict[str | int, str] = {
        "familyName": FONT_FAMILY,
        "styleName": "Regular",
        "fullName": FONT_FAMILY,
        "psName": FONT_PATH.stem,
    }
    for name_id in LICENSE_NAME_IDS:
        names[name_id] = source_font["name"].getDebugName(name_id)

    builder = FontBuilder(unitsPerEm=UNITS_PER_EM)
    builder.updateHead(created=source_font["head"].created, modified=source_font["head"].modified)
    builder.setupGlyphOrder(list(outlines))
    builder.setupCharacterMap(character_map)
    builder.setupGlyf(outlines)
    builder.setupHorizontalMetrics(metrics)
    builder.setupHorizontalHeader(ascent=ASCENT, descent=-DESCENT)
    builder.setupNameTable(names, mac=False)
    builder.setupOS2(fsType=0, usWinAscent=ASCENT, usWinDescent=DESCENT)
    builder.setupPost(keepGlyphNames=False)
    buffer = BytesIO()
    builder.save(buffer)
    return buffer.getvalue()


@cache
def _load_font() -> TTFont:
    return TTFont(BytesIO(FONT_PATH.read_bytes()))


@cache
def _get_glyph_names() -> dict[str, str]:
    """Return the glyph name of each character in the bundled font."""
    return {chr(code_point): name for code_point, name in _load_font().getBestCmap().items()}
