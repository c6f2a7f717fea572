"""Write a made-up lending library to db/, and questions about it to train.csv and test.csv.

Each row of forms.csv is one form of question, with the query that answers it. A third of the forms of each kind are
drawn for the test, so no test question has a form that training has seen.
"""

import csv
import itertools
import random
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

Row = dict[str, Any]

SEED = 0
QUESTIONS_PER_FORM = 4
TEST_SHARE = 0.35

FIRST_NAMES = ["Ada", "Bruno", "Carmen", "Dev", "Elif", "Farid", "Greta", "Hugo", "Ines", "Jonas", "Keiko", "Lena"]
LAST_NAMES = ["Abara", "Berg", "Costa", "Dunn", "Eze", "Fontaine", "Gill", "Haas", "Ito", "Novak", "Okoye", "Reyes"]
ADJECTIVES = ["Amber", "Broken", "Distant", "Hidden", "Hollow", "Iron", "Paper", "Quiet", "Silver", "Winter"]
NOUNS = ["Bridge", "Compass", "Garden", "Harbour", "Lantern", "Meadow", "Orchard", "River", "Signal", "Tower"]
COUNTRIES = ["Canada", "Chile", "India", "Ireland", "Kenya", "Norway"]
GENRES = ["fantasy", "history", "mystery", "poetry", "romance", "science"]
SHELVES = ["A1", "A2", "B1", "B2", "C1", "C2"]
TOWNS = ["Ashford", "Brayton", "Colby", "Denholm", "Elmwood"]
PLANS = ["basic", "family", "plus", "supporter"]
BRANCHES = ["Central", "Hillside", "Market", "Station"]
STATUSES = ["returned", "open", "overdue", "lost"]


def make_tables(rng: random.Random) -> dict[str, list[Row]]:
    names = shuffled_pairs(FIRST_NAMES, LAST_NAMES, rng)
    titles = shuffled_pairs(ADJECTIVES, NOUNS, rng)
    authors = [make_author(number, names.pop(), rng) for number in range(1, 25)]
    members = [make_member(number, names.pop(), rng) for number in range(1, 61)]
    books = [make_book(number, titles.pop(), rng.choice(authors), rng) for number in range(1, 91)]
    loans = [make_loan(number, rng.choice(books), rng.choice(members), rng) for number in range(1001, 1401)]
    return {"authors": authors, "books": books, "members": members, "loans": loans}


def shuffled_pairs(firsts: list[str], seconds: list[str], rng: random.Random) -> list[str]:
    pairs = [" ".join(pair) for pair in itertools.product(firsts, seconds)]
    rng.shuffle(pairs)
    return pairs


def make_author(number: int, name: str, rng: random.Random) -> Row:
    return {"id": number, "name": name, "country": rng.choice(COUNTRIES), "born": rng.randint(1925, 1985)}


def make_member(number: int, name: str, rng: random.Random) -> Row:
    return {
        "id": number,
        "name": name,
        "town": rng.choice(TOWNS),
        "age": rng.randint(16, 85),
        "plan": rng.choice(PLANS),
        "joined": rng.randint(2017, 2024),
    }


def make_book(number: int, title: str, author: Row, rng: random.Random) -> Row:
    return {
        "id": number,
        "title": title,
        "author_id": author["id"],
        "genre": rng.choice(GENRES),
        "published": author["born"] + rng.randint(22, 39),
        "pages": rng.randint(80, 640),
        "price": rng.randint(12, 80) / 2,
        "copies": rng.randint(1, 9),
        "shelf": rng.choice(SHELVES),
    }


def make_loan(number: int, book: Row, member: Row, rng: random.Random) -> Row:
    [status] = rng.choices(STATUSES, weights=[10, 5, 4, 1])
    fine = 0.0
    if status in ("overdue", "lost"):
        fine = rng.randint(1, 60) / 2
    return {
        "id": number,
        "book_id": book["id"],
        "member_id": member["id"],
        "branch": rng.choice(BRANCHES),
        "days": rng.choice([7, 14, 21, 28]),
        "status": status,
        "fine": fine,
    }


def load(tables: dict[str, list[Row]]) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    for name, rows in tables.items():
        columns = ", ".join(rows[0])
        placeholders = ", ".join(f":{column}" for column in rows[0])
        database.execute(f"CREATE TABLE {name} ({columns})")
        database.executemany(f"INSERT INTO {name} VALUES ({placeholders})", rows)
    return database


def draw_values(tables: dict[str, list[Row]], rng: random.Random) -> Row:
    """A value for every blank that a form may have."""
    return {
        "title": rng.choice(tables["books"])["title"],
        "author": rng.choice(tables["authors"])["name"],
        "member": rng.choice(tables["members"])["name"],
        "loan": rng.choice(tables["loans"])["id"],
        "country": rng.choice(COUNTRIES),
        "genre": rng.choice(GENRES),
        "shelf": rng.choice(SHELVES),
        "town": rng.choice(TOWNS),
        "plan": rng.choice(PLANS),
        "branch": rng.choice(BRANCHES),
        "status": rng.choice(STATUSES),
        "year": rng.randrange(1960, 2015, 5),
        "joined": rng.randint(2017, 2024),
        "pages": rng.randrange(150, 550, 50),
        "price": rng.randrange(10, 40, 5),
        "age": rng.randrange(20, 80, 5),
    }


def questions_of(form: Row, tables: dict[str, list[Row]], database: sqlite3.Connection) -> Iterator[Row]:
    """Different questions of one form. Ties are left out, and so is 0, which a wrong query returns too easily."""
    rng = random.Random(f"{SEED} {form['form']}")
    asked = set()
    for _ in range(200):
        values = draw_values(tables, rng)
        question = form["question"].format(**values)
        rows = database.execute(form["sql"], values).fetchall()
        has_one_answer = len(rows) == 1 and bool(rows[0][0])
        if has_one_answer and question not in asked:
            asked.add(question)
            yield {"id": f"{form['form']}-{len(asked)}", "question": question, "answer": rows[0][0]}


def draw_test_forms(forms: list[Row], rng: random.Random) -> list[Row]:
    drawn = []
    for kind in sorted({form["kind"] for form in forms}):
        of_kind = [form for form in forms if form["kind"] == kind]
        drawn += rng.sample(of_kind, round(len(of_kind) * TEST_SHARE))
    return drawn


def write_csv(file: Path, rows: Sequence[Row]) -> None:
    file.parent.mkdir(exist_ok=True)
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def generate(folder: Path) -> None:
    rng = random.Random(SEED)
    tables = make_tables(rng)
    for name, rows in tables.items():
        write_csv(folder / "db" / f"{name}.csv", rows)

    with Path(__file__).with_name("forms.csv").open(encoding="utf-8", newline="") as stream:
        forms = list(csv.DictReader(stream))
    test_forms = draw_test_forms(forms, rng)
    database = load(tables)
    splits: dict[str, list[Row]] = {"train": [], "test": []}
    for form in forms:
        split = "test" if form in test_forms else "train"
        for question in itertools.islice(questions_of(form, tables, database), QUESTIONS_PER_FORM):
            splits[split].append(question | {"form": form["form"]})
    database.close()

    for split, questions in splits.items():
        rng.shuffle(questions)
        write_csv(folder / f"{split}.csv", questions)


if __name__ == "__main__":
    generate(Path(__file__).parent)
