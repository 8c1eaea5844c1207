"""Measuring and wrapping text."""

from rf_teach.display.fonts import measure_text_width, wrap_text


def test_measure_text_width_gives_chinese_character_one_em():
    assert measure_text_width("纹理，", 10) == 30


def test_wrap_text_starts_no_line_with_chinese_punctuation():
    assert wrap_text("纹理清晰，根蒂蜷缩。", 10) == ["纹理清晰，", "根蒂蜷缩。"]


def test_wrap_text_adds_ellipsis_only_beyond_max_lines():
    assert wrap_text("a\nb", 10, 2) == ["a", "b"]
    assert wrap_text("a\nb\nc", 10, 2) == ["a", "b…"]
