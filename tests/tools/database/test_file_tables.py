import csv
import random
import re
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from forestep import Agent, Call, Database, ScriptedModel, UsageError, evaluate_sync
from tests.support.cli import forestep_here
from tests.support.server import says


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


def load(folder, name, cells, separator=",", **column_types):
    rows = [f'{place}{separator}"{cell}"' for place, cell in enumerate(cells)]
    (folder / "t.csv").write_text("\n".join([f"place{separator}{name}", *rows]), encoding="utf-8")
    database = Database(folder, column_types=column_types)
    ((_, _, loaded),) = database.contents()
    return database, [value for _, value in loaded]


@pytest.mark.parametrize(
    ("cells", "separator", "numbers"),
    [
        (["9.99", "100.00", "1,200.75"], ",", [9.99, 100, 1200.75]),
        (["$9.50", "$12,000.00", "-$3", "($4.25)"], ",", [9.5, 12000, -3, -4.25]),
        (["1,200", "950", "1,20,000"], ";", [1200, 950, 120000]),
        (["1.200", "0.5"], "\t", [1.2, 0.5]),
        (["N/A", "85", "", "-", "null"], ",", [None, 85, None, None, None]),
        (["1.200,75 €", "9,99 €", "12\u00a0000 €"], ";", [1200.75, 9.99, 12000]),
        (["9,99", "1,234"], ",", [9.99, 1.234]),
        (["CHF 1'200.50", "\u22125"], ";", [1200.5, -5]),
        (["12%", "7.5 %", "+3%"], ",", [12, 7.5, 3]),
        (["$ 7.25", "$ -"], ",", [7.25, 0]),
        (["8 lb", "11.5lbs", "0", "#DIV/0!"], ",", [8, 11.5, 0, None]),
        (["1.2005E+03", "１２．５"], ";", [1200.5, 12.5]),
        (["TRUE", "false", "", "WAHR"], ",", [1, 0, None, 1]),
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
        ("appVersion", ["2.0", "3.0"]),
        ("release", ["1.2.10", "1.4.12"]),
        ("seat", ["12A", "7A"]),
        ("answer", ["yes", "no"]),
        ("town", ["01234", "56789", "56780"]),
        ("contact", ["+4412345678", "+4487654321"]),
        ("phone", ["555 123 456"]),
        ("serial", ["12345678901234567890"]),
        ("host", ["10.0.0.1", "1.2.3"]),
        ("country", ["NA", "DE"]),
    ],
)
def test_identifiers_and_versions_stay_text(tmp_path, caplog, name, cells):
    assert load(tmp_path, name, cells)[1] == cells
    assert not caplog.records


def test_an_id_that_pandas_wrote_with_a_point_is_a_whole_number(tmp_path):
    database, _ = load(tmp_path, "ownerId", ["7.0", "", "12345678901234567.0"])
    assert database.sql("SELECT place FROM t WHERE ownerId IN (7, 12345678901234567)") == "place\n0\n2"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["11/28/2022", "2/3/2023"], ["2022-11-28", "2023-02-03"]),
        (["28.11.2022", "03.02.2023", "n/a"], ["2022-11-28", "2023-02-03", None]),
        (["04/04/2022", "2023/2/3"], ["2022-04-04", "2023-02-03"]),
        (["3 Feb 2023", "Sept. 4th, 2021", "Monday, May 1, 2023"], ["2023-02-03", "2021-09-04", "2023-05-01"]),
        (["Dec 2022", "April 2023"], ["2022-12", "2023-04"]),
        (["11/28/2022 12:05 AM", "2/3/2023 1:30:09\u202fpm"], ["2022-11-28 00:05:00", "2023-02-03 13:30:09"]),
        (["2023-02-03T09:30:00.250Z", "2023-02-03 10:00+00"], ["2023-02-03 09:30:00.25", "2023-02-03 10:00:00"]),
        (["9:30", "2:15 PM", "11am"], ["09:30", "14:15", "11:00"]),
    ],
)
def test_dates_and_times_are_written_as_sql_sorts_them(tmp_path, caplog, cells, values):
    database, loaded = load(tmp_path, "sent", cells)
    assert loaded == values
    assert re.search("t.sent is written as (YYYY-MM|HH:MM)", database.instructions)
    assert not caplog.records


@pytest.mark.parametrize(
    ("name", "cells", "values", "told"),
    [
        ("DueDate", ["44893", "44960.75"], ["2022-11-28", "2023-02-03 18:00:00"], "is read as the date 2022-11-28"),
        ("sent", ["44893", "44960"], [44893, 44960], "may save 2022-11-28 so. .* t.sent=serial"),
        ("paid_to_date", ["44893", "12000"], [44893, 12000], "^$"),
        ("sold_at", ["15000"], [15000], "^$"),
        ("salary", ["44893"], [44893], "^$"),
        ("hours", ["7.5", "7.50"], [7.5, 7.5], "^$"),
        ("due_date", ["20221128"], ["2022-11-28"], "^$"),
        ("sent", ["20221128"], [20221128], "may save 2022-11-28 so. .* t.sent=year-first"),
        ("sent", ["28.11.99", "03/02/23"], ["1999-11-28", "2023-02-03"], "is read as 1999-11-28"),
        ("sent", ["11/28/22", "3-Feb-99"], ["2022-11-28", "1999-02-03"], "is read as 2022-11-28"),
    ],
)
def test_a_reading_that_rests_on_a_custom_is_named(tmp_path, caplog, name, cells, values, told):
    assert load(tmp_path, name, cells)[1] == values
    assert re.search(told, caplog.text)


@pytest.mark.parametrize(
    ("cells", "readings"),
    [
        (["2023-01-01", "03/02/2023"], {"day-first": "2023-02-03", "month-first": "2023-03-02"}),
        (["11-11-11", "28-11-22"], {"day-first": "2022-11-28", "year-first": "2028-11-22"}),
        (["11/11/11", "28/11/22"], {"day-first": "2022-11-28", "year-first": "2028-11-22"}),
        (["950", "1,200"], {"decimal-point": 1200, "decimal-comma": 1.2}),
        (["1/1/01", "11/28/55"], {"month-first:1930": "1955-11-28", "month-first:1969": "2055-11-28"}),
        (["950", "1.200"], {"decimal-point": 1.2, "decimal-comma": 1200}),
    ],
)
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_value_with_two_readings_is_refused_and_each_way_out_works(tmp_path, cells, readings, separator):
    with pytest.raises(UsageError, match=f"t.csv, row 3: '{cells[1]}' in the column 'Posted on' may be") as refusal:
        load(tmp_path, "Posted on", cells, separator)
    key = re.search(r"--column-type (\S+)=", str(refusal.value))[1]
    for column_type, value in (readings | {"text": cells[1]}).items():
        assert column_type in str(refusal.value)
        assert load(tmp_path, "Posted on", cells, separator, **{key: column_type})[1][1] == value


@pytest.mark.parametrize(
    ("column_types", "cause"),
    [
        ({"sent": "month-first"}, "row 3: '28/11/2022' in the column 'sent' cannot be read as month-first"),
        ({"sent": "date"}, "must be one of text, decimal-point"),
        ({"snet": "text"}, "snet, which is no column. There are t.place, t.sent"),
    ],
)
def test_a_wrong_column_type_is_refused(tmp_path, column_types, cause):
    with pytest.raises(UsageError, match=cause):
        load(tmp_path, "sent", ["03/02/2023", "28/11/2022"], **column_types)


def test_a_column_type_is_a_flag_and_is_saved_with_the_agent(tmp_path, monkeypatch, server):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("sent,due\n03/02/2023,04/02/2023\n")
    (tmp_path / "tasks.csv").write_text("question,answer\nOne?,1\n")
    server.script = [says("Final Answer: 1")] * 2
    command = ["eval", "tasks.csv", "--db", "t.csv", "-m", "openai:m", "-s", "react", "--out", "run"]
    assert forestep_here(*command, "--column-type", "sent=day-first") == 0
    assert "2023-02-03 | 2023-02-04" in Agent.from_file("run/agent.yaml").resolved.tools[0].instructions
    first, second = (Database("t.csv", column_types={"sent": order}) for order in ("day-first", "month-first"))
    assert first.engine.fingerprint() != second.engine.fingerprint()


@pytest.mark.parametrize(
    "cells",
    [
        ["$5", "€6"],
        ["2 kg", "500 g"],
        ["5%", "0.5"],
        ["1.5", "2,5"],
        ["5", "6", "ask us"],
        ["3.9", "4", "3.10"],
        ["3 A"],
        ["2XL"],
        ["1012 AB"],
        ["10-11-12"],
        ["5.15.12"],
        ["TRUE", "FALSE", "maybe"],
        ["28/11/2022", "11/28/2022"],
        ["28/02/2023", "30/02/2023"],
        ["3 févr. 2023"],
        ["3-Feb"],
        ["1:02:03", "3:45"],
        ["2023-02-03T09:00+01:00", "2023-07-03T09:00+02:00"],
    ],
)
def test_a_column_that_no_reading_fits_stays_text_and_both_are_told(tmp_path, caplog, cells):
    database, values = load(tmp_path, "figure", cells, ";")
    assert values == cells
    assert f"row {len(cells) + 1}: {cells[-1]!r} in the column 'figure'" in caplog.text
    assert f"t.figure is text, with values such as {cells[-1]!r}" in database.instructions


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
        ("day\nFeb 3, 2023\nMay 1, 2023\n", "day\n2023-02-03\n2023-05-01"),
        ("name\nZoe\u0308\u00a0Li\n", "name\nZo\u00eb Li"),
        ("Prices\nname, price\nmug, 5\n", "name | price\nmug | 5"),
        ("sep=;\na,b;c\n1;2\n", "a,b | c\n1 | 2"),
        ("\n```csv\na,b\n1,2\n```\n", "a | b\n1 | 2"),
    ],
)
def test_the_layout_is_found(tmp_path, text, shown):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    assert Database(tmp_path).sql("SELECT * FROM t") == shown


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("Aral,0,4 Eni,0,3 Total,0,9", 3),
        ("Aral,0,0 Eni,0,0 Total,0,0", 3),
        ("Aral,1,4 Eni,2,3 Total,3,9", 3),
        ("Aral,DE,4 Eni,IT,3 Total,FR,7", 3),
        ("Aral,1,4 Total,1,4", 2),
        ("Aral,1,4 Eni,2,3 Total,3,7 Shell,1,1", 4),
        ("North,a,4 North,b,3 North,Total,7", 3),
        ("Aral,0,4 Eni,0,3 Total,0,7", 2),
        ("Aral,9,0.1 Eni,9,0.2 Summe,,0.3", 2),
        ("a,1,4 b,2,3 Subtotal,3,7 c,1,1 Subtotal,1,1 TOTAL:,4,8", 3),
    ],
)
def test_a_total_is_left_out_only_if_it_plainly_adds_up_the_others(tmp_path, caplog, rows, kept):
    (tmp_path / "t.csv").write_text("\n".join(["firm,rowid,sites", *rows.split()]))
    ((_, _, loaded),) = Database(tmp_path).contents()
    assert len(loaded) == kept
    assert "adds up other rows" in caplog.text


def test_a_file_without_a_header_does_not_lose_its_first_row_in_silence(tmp_path, caplog):
    (tmp_path / "t.csv").write_text("town,2022,2023\nBern,1,2\n")
    Database(tmp_path)
    assert not caplog.records
    (tmp_path / "t.csv").write_text("Basel,4.5\nBern,1\n")
    Database(tmp_path)
    assert "row 1 is read as the header" in caplog.text


def test_a_row_of_totals_spoils_no_type_and_the_model_can_leave_it_out(tmp_path, caplog):
    (tmp_path / "t.csv").write_text("sold,price\n28.11.2022,5\n\n03.02.2023,2.5\nTotal,9\n")
    database = Database(tmp_path)
    condition = re.search(r"WHERE .*\)", database.instructions)[0]
    assert database.sql(f"SELECT max(sold), sum(price) FROM t {condition}").endswith("2023-02-03 | 7.5")
    assert "row 5: if 'Total' adds up other rows" in caplog.text


def save_workbook(path, merged=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
        for cells in merged or ():
            sheet.merge_cells(cells)
    book.save(path)
    return path


def test_each_visible_sheet_is_a_table_of_its_typed_cells(tmp_path, caplog):
    parcels = [
        ["Parcels of the week"],
        [],
        ["zip", "kg", "sent", "at", "insured"],
        ["0150", 1.234, date(2023, 2, 3), time(9, 5), True],
        ["9000", "#N/A", datetime(2023, 2, 4, 18, 30), None, False],
    ]
    sheets = {"Parcels": parcels, "Our vans": [["plate"], ["AB 1"]], "Hidden": [["pay"], [1]], "Empty": []}
    assert list(Database(save_workbook(tmp_path / "post.xlsx", **sheets)).contents()) == [
        (
            "Parcels",
            parcels[2],
            [("0150", 1.234, "2023-02-03", "09:05:00", 1), ("9000", None, "2023-02-04 18:30:00", None, 0)],
        ),
        ("Our_vans", ["plate"], [("AB 1",)]),
    ]
    assert not caplog.records


def test_a_merged_label_holds_for_each_of_its_rows_but_a_merged_number_counts_once(tmp_path):
    rows = [["depot", "van", "rent"], ["North", "a", 30], [None, "b", None], ["South", "c", 5]]
    database = Database(save_workbook(tmp_path / "vans.xlsx", ["A2:A3", "C2:C3"], Sheet1=rows))
    assert database.sql("SELECT count(*), sum(rent) FROM vans WHERE depot = 'North'").endswith("\n2 | 30")


def test_a_folder_may_mix_files_and_sheets_of_one_name_are_told_apart(tmp_path):
    for month in ("jan", "feb"):
        save_workbook(tmp_path / f"{month}.xlsx", Sales=[["month"], [month]])
    (tmp_path / "~$jan.xlsx").write_bytes(b"Open in Excel")
    (tmp_path / "staff.csv").write_text("name\nIda\n")
    tables = {name: rows for name, _, rows in Database(tmp_path).contents()}
    assert tables == {"feb_Sales": [("feb",)], "jan_Sales": [("jan",)], "staff": [("Ida",)]}


def test_a_formula_that_was_never_worked_out_is_refused(tmp_path):
    with pytest.raises(UsageError, match="sheet 'A', row 2: the formula in A2 has no saved result"):
        Database(save_workbook(tmp_path / "t.xlsx", A=[["n"], ["=1+1"]]))


def test_each_episode_writes_to_its_own_copy_of_a_workbook(tmp_path):
    file = save_workbook(tmp_path / "t.xlsx", Stock=[["n"], [5]])
    before = file.read_bytes()
    take = Call("sql", {"query": "UPDATE Stock SET n = n - 1 RETURNING n * 1111"})
    model = ScriptedModel([take, "Final Answer: done"] * 2)
    agent = Agent(model, [Database(file, writable=True)], strategy="react")
    evaluate_sync(agent, [("Take one.", "done"), ("Take another.", "done")], concurrency=1)
    assert sum("4444" in request.text for request in model.requests) == 2
    assert file.read_bytes() == before


DATE_SPELLINGS = [
    *["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m-%d-%Y", "%Y%m%d"],
    *["%d/%m/%y", "%m/%d/%y", "%y-%m-%d", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "serial"],
]


def spelled(rows, chance):
    """Returns the rows as some program in some country writes them, with the column types that are true of that."""
    spelling = chance.choice(DATE_SPELLINGS)
    point, group = chance.choice([(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u00a0")])
    money = chance.choice(["{}", "${}", "{} €", "{} EUR"])
    whole = chance.choice(["{}", f"{{}}{point}0"])
    yes, no = chance.choice([("TRUE", "FALSE"), ("true", "false"), ("VRAI", "FAUX"), ("1", "0")])
    blank = chance.choice(["", "N/A", "NULL", "-"])

    def number(value):
        return f"{value:,}".translate({ord("."): point, ord(","): group})

    def day(value):
        return (value - date(1899, 12, 30)).days if spelling == "serial" else value.strftime(spelling)

    written = [
        [
            whole.format(id),
            name,
            day(sent),
            blank if fee is None else money.format(number(fee)),
            number(units),
            yes if paid else no,
        ]
        for id, name, sent, fee, units, paid in rows
    ]
    order = {"d": "day-first", "m": "month-first", "e": "serial"}.get(spelling[1], "year-first")
    mark = "decimal-point" if point == "." else "decimal-comma"
    return written, {"ship_date": order, "fee": mark, "units": mark}


@pytest.mark.parametrize("seed", range(3))
def test_one_table_saved_in_many_ways_gives_the_same_rows_or_says_what_is_in_doubt(tmp_path, caplog, seed):
    chance = random.Random(seed)
    header = ["id", "name", "ship_date", "fee", "units", "paid"]
    for _ in range(40):
        rows = [
            (
                id,
                chance.choice(["René, Genève", 'Jürgen "Café" Müller', "Total; Zürich"]),
                date(2001, 1, 1) + timedelta(chance.randrange(9000)),
                chance.choice([None, 1.125, 9.5, 1200.75, -40.25]) if id > 1 else 2.375,
                chance.choice([7, 950, 1200, 2_500_000]),
                chance.random() < 0.5,
            )
            for id in range(1, chance.randint(2, 5))
        ]
        written, true_types = spelled(rows, chance)
        form = chance.choice([*",;\t|", "typed cells", "text cells"])
        file = tmp_path / "t.xlsx" if "cells" in form else tmp_path / "t.csv"
        if "cells" in form:
            save_workbook(file, t=[header, *(rows if form == "typed cells" else written)])
        else:
            with file.open("w", encoding=chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]), newline="") as text:
                writer = csv.writer(text, delimiter=form, quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
                writer.writerows([*chance.choice([[], [["Shipments"], []]]), header, *written])
        expected = [(id, name, str(sent), *rest) for id, name, sent, *rest in rows]
        caplog.clear()
        try:
            ((_, _, loaded),) = Database(file).contents()
            doubts = "" if loaded == expected else caplog.text
        except UsageError as refusal:
            loaded, doubts = None, str(refusal)
        if loaded != expected:  # Following the advice, for just the columns that it names, must put it right.
            assert doubts, written
            assert loaded is None or "was read as" in doubts, written
            for _ in range(2):
                options = {"encoding": "cp1252"} if "was read as" in caplog.text else {}
                types = {name: kind for name, kind in true_types.items() if f"t.{name}=" in doubts}
                try:
                    ((_, _, loaded),) = Database(file, column_types=types, **options).contents()
                except UsageError as refusal:
                    doubts += str(refusal)
                doubts += caplog.text
            assert loaded == expected, written
