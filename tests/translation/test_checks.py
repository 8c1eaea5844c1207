"""The checks that compare a translation with its English."""

import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from translating import checks, lessons
from translating.messages import LITERAL, TEXT, Message


def check_text(english, chinese):
    message = Message(english, TEXT)
    names = lessons.load_watermelon_names()
    return checks.check_content(message, chinese, names) + checks.check_syntax(message, chinese)


def build_notebook(printed_text):
    output = new_output("stream", text=printed_text)
    return new_notebook(cells=[new_code_cell("show()", outputs=[output])])


@pytest.mark.parametrize(
    ("english", "valid", "invalid"),
    [
        ("Two of 1,000 rows", "1000 个样本中的 2 个", "1000 个样本中的 3 个"),
        (r"So $p + \text{rest}$", r"所以 $p + \text{其余}$", r"所以 $q + \text{其余}$"),
        ("Ask `texture` of `X`", "问 `X` 的 `纹理`", "问 `y` 的 `纹理`"),
        ("[Terms](glossary.md)", "[术语](glossary.md)", "[术语](术语.md)"),
        ("**Predict:** which?", "**预测**：哪个？", "**预测：**哪个？"),
        ("- a\n- b", "- 甲\n- 乙", "- 甲乙"),
        ("## Summary", "## 小结", "# 小结"),
    ],
)
def test_checks_reject_changed_content_or_layout(english, valid, invalid):
    assert check_text(english, valid) == []
    assert check_text(english, invalid)


@pytest.mark.parametrize("invalid", ["{个数} 个叶结点", "叶结点", "{n:.0%} 个", "{n}} 个"])
def test_check_syntax_rejects_changed_fields(invalid):
    assert checks.check_syntax(Message("{n} leaves"), invalid)


def test_check_syntax_rejects_ascii_quotes_in_literal():
    assert checks.check_syntax(Message("best", LITERAL), '"最佳"')
    assert not checks.check_syntax(Message("best", LITERAL), "“最佳”")


def test_compare_outputs_reports_other_numbers_unless_exempt():
    english = build_notebook("gain 0.38")
    chinese = build_notebook("增益 0.83")
    assert "0.38" in checks.compare_outputs(english, chinese, exempt=[])[0]
    assert checks.compare_outputs(english, chinese, exempt=["show("]) == []
