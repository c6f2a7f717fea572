import pytest

from forestep.tables.rows import Row, find_header


def rows_of(text):
    return [Row(number, line.split(",")) for number, line in enumerate(text.split("\n"), 1) if line]


def rank(row):
    matches = len({"code", "price"} & set(row.cells))
    return (matches,) if matches else ()


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("Prices\na,b\n1,2", 2),
        ("By,us\n\na,b,c\n1,2,3", 3),
        ("Item,,Money\na,b,c\n1,2,3", 2),
        ("a,b\n\nx,y,3", 1),
        ("a\nx\ny", 1),
    ],
)
def test_shape_decides_when_no_names_are_expected(text, number):
    assert find_header(rows_of(text)).number == number


@pytest.mark.parametrize(
    ("text", "number"),
    [("x,y,z\ncode,name", 2), ("price\ncode,price", 2), ("code,name\ncode,name", 1), ("code\ncode,price,Why?", 1)],
)
def test_first_match_wins_unless_a_later_row_of_names_is_better(text, number):
    assert find_header(rows_of(text), rank).number == number


def test_table_without_the_expected_names_has_no_header():
    assert find_header(rows_of("a,b\n1,2"), rank) is None
