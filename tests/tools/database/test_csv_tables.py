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
