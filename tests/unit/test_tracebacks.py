"""A learner's traceback is readable with the installed libraries."""

import pytest
from IPython.core.ultratb import VerboseTB

ESCAPED_COLOR_CODE = "^" + "["  # In two parts, because a traceback quotes this file's source.


def test_traceback_has_no_escaped_color_codes():
    with pytest.raises(ZeroDivisionError) as error:
        _ = 1 / 0
    text = VerboseTB(theme_name="neutral").text(error.type, error.value, error.tb)
    assert "ZeroDivisionError" in text
    assert ESCAPED_COLOR_CODE not in text
