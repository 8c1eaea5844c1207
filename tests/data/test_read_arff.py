"""read_table reads ARFF as Weka's specification and the declared types say."""

import io
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rf_teach.data.files.messages import FileNote, FileRefusal
from rf_teach.data.files.read import read_table

pytestmark = pytest.mark.filterwarnings("error")


def read_arff(attributes, data, **options):
    header = "".join(f"@attribute {attribute}\n" for attribute in attributes)
    return read_table(io.BytesIO(f"@relation r\n{header}@data\n{data}".encode()), **options)


@pytest.mark.parametrize(
    "attributes, data, expected",
    [
        (["a REAL"], "00310\n1.234", {"a": [310, 1.234]}),
        (["a real % cm", "b {yes,no}"], "1,yes % note\n% 2,no", {"a": [1], "b": ["yes"]}),
        ([r"'mother\'s age' integer"], "41", {"mother's age": [41]}),
        (["a string", "b string"], """'x, "y"',"it's 5%" """, {"a": ['x, "y"'], "b": ["it's 5%"]}),
        (["a\tnumeric", "b\tnumeric"], "1\t2\n3\t 4", {"a": [1, 3], "b": [2, 4]}),
        (["等级{1,\n2}"], "1\n?", {"等级": ["1", np.nan]}),
        (["a string"], "'?'\n?\nNA\n#N/A\n' x\\n'", {"a": ["?", np.nan, "NA", "#N/A", " x\n"]}),
        (["a {x,Total}", "b real"], "x,17\nx,41\nx,5\nTotal,63", {"b": [17, 41, 5, 63]}),
        (["a real", "b {'x y',z}"], "{0 5}\n{1 z}\n{}", {"a": [5, 0, 0], "b": ["x y", "z", "x y"]}),
    ],
)
def test_declared_types_are_obeyed(attributes, data, expected):
    assert_frame_equal(read_arff(attributes, data)[list(expected)], pd.DataFrame(expected))


@pytest.mark.parametrize(
    "date_format, cell, expected",
    [
        ("", "2024-04-03T12:30:00", datetime(2024, 4, 3, 12, 30)),
        ('"dd/MM/yyyy"', "03/04/2024", datetime(2024, 4, 3)),
        ("MM/dd/yy", "03/04/24", datetime(2024, 3, 4)),
        ("yyyyMMdd", "20240403", datetime(2024, 4, 3)),
        ('''"d MMM yyyy 'at' h:mm a"''', "'3 Apr 2024 at 5:30 PM'", datetime(2024, 4, 3, 17, 30)),
        ('"yyyy-MM-dd HH:mmZ"', '"2024-04-03 01:00+0100"', datetime(2024, 4, 3)),
    ],
)
def test_declared_date_format_is_obeyed(date_format, cell, expected):
    dates = read_arff([f"a date {date_format}"], cell + "\n?").a
    assert dates[0] == expected and pd.isna(dates[1])


@pytest.mark.parametrize("seed", range(10))
def test_generated_strings_round_trip(seed):
    random = np.random.default_rng(seed)
    values = ["".join(random.choice(list("a好 ,%{}?'\"\\\t"), 4)) for _ in range(30)]
    quote = "'\""[seed % 2]
    escaped = [value.replace("\\", "\\\\").replace(quote, "\\" + quote) for value in values]
    data = "".join(f"{quote}{value}{quote}, 1 % it's a comment\r\n" for value in escaped)
    assert read_arff(["a string", "b real"], data).a.tolist() == values


def test_instance_weights_are_reported():
    with pytest.warns(FileNote, match="weights"):
        assert read_arff(["a real"], "1, {5}\n{0 2}, {3}\n4").a.tolist() == [1, 2, 4]


@pytest.mark.parametrize(
    "data, message",
    [
        ("1,x\n2\n", "Row 6 does not have one value for each of the 2"),
        ("1,x\n{7 1}\n", "Row 6 does not have"),
        ("1,x\nten,y\n", "row 6, 'ten' does not match .* 'a'"),
        ("1,x\n2,z\n", "row 6, 'z' does not match .* 'b'"),
    ],
)
def test_invalid_row_has_working_suggestions(data, message):
    attributes = ["a real", "b {x,y}"]
    with pytest.raises(FileRefusal, match=message) as caught:
        read_arff(attributes, data)
    assert caught.value.suggestions
    for suggestion in caught.value.suggestions:
        assert read_arff(attributes, data, **suggestion).b[0] == "x"


@pytest.mark.parametrize(
    "attributes, data, message",
    [
        (["bag relational"], "1", "Row 2 does not declare"),
        (["a"], "1", "Row 2 does not declare"),
        (["a date GGG"], "1", "Row 2 does not declare"),
        (["a real", "a real"], "1,2", "Two attributes are named 'a'"),
        (["a real"], "", "no rows of data"),
    ],
)
def test_invalid_header_is_rejected(attributes, data, message):
    with pytest.raises(FileRefusal, match=message):
        read_arff(attributes, data)
