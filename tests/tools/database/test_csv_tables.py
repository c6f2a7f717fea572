import pytest

from forestep import Database


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_csv_becomes_a_table_without_losing_anything(tmp_path, encoding, separator):
    price = "2,5" if separator == ";" else "2.5"
    rows = [
        ["Price list"],
        [],
        ["code", "name", "price", "name"],
        ["0044", "Café", price, "NA"],
        ["7", '"a, b; c"', "10"],
    ]
    (tmp_path / "price list.csv").write_bytes("\r\n".join(map(separator.join, rows)).encode(encoding))
    rows = Database(tmp_path).sql("SELECT * FROM price_list ORDER BY price")
    assert rows == "code | name | price | name_4\n0044 | Café | 2.5 | NA\n7 | a, b; c | 10 | NULL"


def test_csv_is_read_in_the_encoding_that_is_named(tmp_path):
    (tmp_path / "t.csv").write_text("word\naño\n", encoding="cp850")
    assert Database(tmp_path, encoding="cp850").sql("SELECT * FROM t") == "word\naño"


@pytest.mark.parametrize("top", ["", "Prices\n", "Exported,today\nBy,us\n\n", "Exported,today,\n,,\n", "Item,,Money\n"])
def test_database_table_starts_at_its_header(tmp_path, top):
    (tmp_path / "t.csv").write_text(f'{top}code,name,price\n0044,"Big" box,2\n7,Bag,3\n')
    assert Database(tmp_path).sql("SELECT * FROM t LIMIT 1") == 'code | name | price\n0044 | "Big" box | 2'


def load(folder, name, cells, separator=","):
    rows = [f'{place}{separator}"{cell}"' for place, cell in enumerate(cells)]
    (folder / "t.csv").write_text("\n".join([f"place{separator}{name}", *rows]), encoding="utf-8")
    database = Database(folder)
    ((_, _, loaded),) = database.contents()
    return database, [value for _, value in loaded]


@pytest.mark.parametrize(
    ("cells", "separator", "numbers"),
    [
        (["9.99", "100.00", "1,200.75"], ",", [9.99, 100, 1200.75]),
        (["$9.50", "$12,000.00", "-$3", "($4.25)"], ",", [9.5, 12000, -3, -4.25]),
        (["1,200", "950", "1,20,000"], ",", [1200, 950, 120000]),
        (["1.200", "0.5"], "\t", [1.2, 0.5]),
        (["N/A", "85", "", "-", "null"], ",", [None, 85, None, None, None]),
        (["1.200,75 €", "9,99 €", "12\u00a0000 €"], ";", [1200.75, 9.99, 12000]),
        (["9,99", "1,234"], ",", [9.99, 1.234]),
        (["CHF 1'200.50", "\u22125"], ";", [1200.5, -5]),
        (["12%", "7.5 %", "+3%"], ",", [12, 7.5, 3]),
        (["123456789012345678", "1"], ",", [123456789012345678, 1]),
    ],
)
def test_numbers_are_read_as_people_write_them(tmp_path, caplog, cells, separator, numbers):
    assert load(tmp_path, "price", cells, separator)[1] == numbers
    assert not caplog.records


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("version", ["1.10", "1.1"]),
        ("appVersion", ["2.0", "2.5"]),
        ("town", ["01234", "56789", "56780"]),
        ("contact", ["+4412345678", "+4487654321"]),
        ("phone", ["555 123 456"]),
        ("serial", ["12345678901234567890"]),
        ("day", ["01.02.2024", "1.2.3"]),
        ("country", ["NA", "DE"]),
    ],
)
def test_identifiers_and_versions_stay_text(tmp_path, caplog, name, cells):
    assert load(tmp_path, name, cells)[1] == cells
    assert not caplog.records


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["950", "1.200", "12.000"], "decimals or for thousands"),
        (["$5", "€6"], "mixes $ and €"),
        (["1.5", "2,5"], "mixes decimal points"),
        (["5", "6", "ask us"], "'ask us'"),
        (["3.9", "3.10"], "versions"),
    ],
)
def test_a_doubtful_column_stays_text_and_both_are_told(tmp_path, caplog, cells, cause):
    database, values = load(tmp_path, "figure", cells, ";")
    assert values == cells
    assert cause in caplog.text
    assert cause in database.instructions


def test_another_column_may_settle_the_decimal_mark_and_the_model_is_told_of_units(tmp_path):
    (tmp_path / "t.csv").write_text("units;share\n1.200;2,5%\n")
    database = Database(tmp_path)
    assert database.sql("SELECT * FROM t") == "units | share\n1200 | 2.5"
    assert "t.share is in %." in database.instructions


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("name\nSilva, Ana\nChen, Bo\n", "name\nSilva, Ana\nChen, Bo"),
        ("price\n5\n1,200.75\n", "price\n5\n1200.75"),
        ("Prices\nname, price\nmug, 5\n", "name | price\nmug | 5"),
        ("sep=;\na,b;c\n1;2\n", "a,b | c\n1 | 2"),
        ("\n```csv\na,b\n1,2\n```\n", "a | b\n1 | 2"),
    ],
)
def test_the_layout_is_found(tmp_path, text, shown):
    (tmp_path / "t.csv").write_text(text)
    assert Database(tmp_path).sql("SELECT * FROM t") == shown


@pytest.mark.parametrize(("total", "rows", "told"), [("7.50", 2, "left out"), ("9", 3, "may be a total")])
def test_a_last_row_that_adds_up_the_others_is_left_out(tmp_path, caplog, total, rows, told):
    (tmp_path / "t.csv").write_text(f"name,price\nmug,5\npen,2.5\nTotal,{total}\n")
    assert Database(tmp_path).sql("SELECT count(*) AS n FROM t") == f"n\n{rows}"
    assert told in caplog.text
