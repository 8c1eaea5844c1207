"""Build the bundled Chinese font from Noto Sans CJK SC Regular.

    python3 run.py tools/chinese_font.py NotoSansCJK-Regular.ttc

That file is in Debian's fonts-noto-cjk, and at https://github.com/notofonts/noto-cjk. The result
keeps the characters of GB 2312 and Chinese punctuation, as TrueType outlines, which every PDF
writer can embed. It is a modified font, so it has its own name and keeps Noto's license.
"""

import argparse

from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTCollection

from rf_teach.display.chinese_font import CJK_PATTERN, FONT_PATH, build_font

SOURCE_FAMILY = "Noto Sans CJK SC"
MAX_CURVE_ERROR = 2  # Thousandths of an em, in converting a cubic curve to quadratic curves.


def list_characters() -> list[str]:
    """Return the CJK characters of GB 2312, and the CJK punctuation."""
    basic_multilingual_plane = "".join(map(chr, range(0x10000)))
    return [
        character
        for character in CJK_PATTERN.findall(basic_multilingual_plane)
        if character.encode("gb2312", "ignore") or "\u3000" <= character <= "\u301f"
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("collection", help="the path of NotoSansCJK-Regular.ttc")
    collection = TTCollection(parser.parse_args().collection)
    (source_font,) = (font for font in collection if font["name"].getDebugName(1) == SOURCE_FAMILY)
    glyph_names = source_font.getBestCmap()
    glyph_set = source_font.getGlyphSet()
    glyphs = {}
    for character in list_characters():
        source_glyph = glyph_set[glyph_names[ord(character)]]
        pen = TTGlyphPen(None)
        source_glyph.draw(Cu2QuPen(pen, MAX_CURVE_ERROR, reverse_direction=True))
        metrics = (source_glyph.width, source_glyph.lsb)
        glyphs[character] = (pen.glyph(dropImpliedOnCurves=True), metrics)
    FONT_PATH.write_bytes(build_font(glyphs, source_font))
    print(f"{len(glyphs)} characters, {FONT_PATH.stat().st_size:,} bytes: {FONT_PATH}")


if __name__ == "__main__":
    main()
