"""Chinese text is drawn on a machine that has no Chinese font."""

import os
import re
import subprocess
import sys
from base64 import b64decode
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest
from fontTools.ttLib import TTFont
from matplotlib import font_manager

import rf_teach as rf
from rf_teach.display import chinese_font

SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"
# Draws in English, prints which slow modules that imported, and then saves a Chinese diagram.
DRAWING_SCRIPT = """
import sys
import rf_teach as rf

tree = rf.ID3Classifier().fit([["a"], ["b"]], [0, 1])
rf.draw_tree(tree, row=["a"]).png()
rf.explain(tree, ["a"])
print({"matplotlib", "fontTools", "jinja2", "sklearn.tree"} & set(sys.modules))
tree.fit([["\\u7eb9" * 8], ["\\u7406"]], [0, 1])
rf.draw_tree(tree).save(sys.argv[1])
"""


@pytest.fixture
def no_installed_fonts(monkeypatch):
    monkeypatch.setattr(chinese_font, "FALLBACK_FAMILIES", ())
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    chinese_font._find_installed_families.cache_clear()
    yield
    chinese_font._find_installed_families.cache_clear()


def get_characters(font):
    return set(map(chr, font.getBestCmap()))


def test_svg_embeds_exactly_its_chinese_characters():
    diagram = rf.draw_tree(rf.ID3Classifier().fit([["清晰"], ["模糊"]], ["是", "否"]))
    style = ElementTree.fromstring(diagram.svg).find(f"{SVG_NAMESPACE}style").text
    payload = re.search(r"base64,(.*)\)", style)[1]
    font = TTFont(BytesIO(b64decode(payload)))
    assert get_characters(font) == set("清晰模糊是否")
    assert all(font["glyf"][name].numberOfContours for name in font.getBestCmap().values())
    assert "Open Font License" in font["name"].getDebugName(13)


def test_svg_embeds_no_font_without_chinese_text():
    diagram = rf.draw_tree(rf.ID3Classifier().fit([["a"]], ["b"]))
    assert chinese_font.FONT_FAMILY not in diagram.svg


def test_bundled_font_covers_course_characters():
    text = rf.datasets.watermelon("zh").to_csv() + "决策树，信息增益：基尼指数（包外估计）、剪枝。"
    required_characters = set(chinese_font.CJK_PATTERN.findall(text))
    assert required_characters <= get_characters(TTFont(chinese_font.FONT_PATH))


def test_plot_uses_bundled_font_if_none_is_installed(no_installed_fonts, capsys, tmp_path):
    plot = rf.plot.bars({"纹理": 1})
    for suffix in "svg", "pdf", "png":
        plot.save(tmp_path / f"plot.{suffix}")
    assert chinese_font.FONT_PATH.stem in (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert chinese_font.FONT_PATH.stem.encode() in (tmp_path / "plot.pdf").read_bytes()
    assert capsys.readouterr().out == ""


def test_plot_prints_install_advice_once_for_rare_characters(no_installed_fonts, capsys):
    rf.plot.bars({"紋": 1, "鑫犇": 2}).png()
    (line,) = capsys.readouterr().out.splitlines()
    assert "Noto Sans CJK" in line


@pytest.mark.skipif(sys.platform != "linux", reason="Windows and macOS come with Chinese fonts")
def test_draw_tree_needs_no_installed_font_or_dot_program(tmp_path):
    dejavu_directory = Path(matplotlib.get_data_path(), "fonts", "ttf")
    config_path = tmp_path / "fonts.conf"
    config_path.write_text(
        f"<fontconfig><dir>{dejavu_directory}</dir><cachedir>{tmp_path}</cachedir></fontconfig>"
    )
    overrides = {"FONTCONFIG_FILE": str(config_path), "PATH": "", "NUMBA_DISABLE_JIT": "1"}
    command = [sys.executable, "-c", DRAWING_SCRIPT, tmp_path / "tree.pdf"]
    result = subprocess.run(command, env=os.environ | overrides, capture_output=True, text=True)
    assert result.stderr == ""
    assert result.stdout == "set()\n"
    assert chinese_font.FONT_PATH.stem.encode() in (tmp_path / "tree.pdf").read_bytes()
