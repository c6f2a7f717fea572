"""A clothes shop's orders, in a SQLite file. The customer is `deps["customer"]`, and reaches only their own orders.

Beyond that the tools do what they are told, so keeping to the policy is up to the agent.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal

from forestep import RunContext, tool

_DATABASE = Path(__file__).with_name("orders.sqlite")
_FIRST_ORDERS = json.loads(Path(__file__).with_name("orders.json").read_text(encoding="utf-8"))
Record = dict[str, Any]


@tool(read_only=True)
def get_order(context: RunContext, order: int) -> Record:
    """Look up an order by its number."""
    with _shop(context) as db:
        return _own_order(db, context, order)


@tool(read_only=True)
def list_orders(context: RunContext) -> list[Record]:
    """List the customer's orders."""
    with _shop(context) as db:
        rows = db.execute("SELECT id FROM orders WHERE customer = ? ORDER BY id", [_customer(context)])
        return [_own_order(db, context, row["id"]) for row in rows]


def cancel_order(context: RunContext, order: int) -> str:
    """Cancel a whole order."""
    with _shop(context) as db:
        _own_order(db, context, order)
        db.execute("UPDATE orders SET status = 'cancelled' WHERE id = ?", [order])
    return f"Order {order} is cancelled."


def change_address(context: RunContext, order: int, address: str) -> str:
    """Send an order to another address: the street and the town."""
    label = " ".join(address.replace(",", " ").strip(" .").split()).title()
    with _shop(context) as db:
        _own_order(db, context, order)
        db.execute("UPDATE orders SET address = ? WHERE id = ?", [label, order])
    return f"Order {order} will go to {address}."


def refund_item(context: RunContext, order: int, item: str) -> str:
    """Refund one item of an order, such as "scarf"."""
    with _shop(context) as db:
        found = _own_item(db, context, order, item)
        db.execute("UPDATE items SET refunds = refunds + 1 WHERE order_id = ? AND item = ?", [order, found["item"]])
    return f"${found['price']} is refunded for the {found['item']}."


def exchange_item(context: RunContext, order: int, item: str, size: Literal["S", "M", "L", "XL"]) -> str:
    """Exchange one item of an order for another size."""
    with _shop(context) as db:
        found = _own_item(db, context, order, item)
        db.execute("UPDATE items SET exchanged_for = ? WHERE order_id = ? AND item = ?", [size, order, found["item"]])
    return f"The {found['item']} will be sent in size {size}."


def make_tools() -> list[Callable[..., str]]:
    """The tools that write. An evaluation may run them freely, since there they change only an episode's copy."""
    return [cancel_order, change_address, refund_item, exchange_item]


def state(context: RunContext) -> dict[int, Record]:
    """What is compared at the end of a task: every customer's orders."""
    with _shop(context) as db:
        return {row["id"]: _with_items(db, row) for row in db.execute("SELECT * FROM orders")}


@contextmanager
def _shop(context: RunContext) -> Iterator[sqlite3.Connection]:
    """Open the database for one transaction. Transactions take turns, so only the first one fills it."""
    with closing(sqlite3.connect(context.database(_DATABASE), timeout=30)) as db, db:
        db.row_factory = sqlite3.Row
        db.execute("BEGIN IMMEDIATE")
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            _fill(db)
        yield db


def _fill(db: sqlite3.Connection) -> None:
    db.execute("""
        CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, status TEXT, days_since_delivery INT, address TEXT)
    """)
    db.execute("""
        CREATE TABLE items (
            order_id INT REFERENCES orders, item TEXT, size TEXT, price INT, final_sale INT, refunds INT,
            exchanged_for TEXT, PRIMARY KEY (order_id, item)
        )
    """)
    for order in _FIRST_ORDERS:
        db.execute(
            "INSERT INTO orders VALUES (:order, :email, :status, :days_since_delivery, :address)",
            {"days_since_delivery": None} | order,
        )
        db.executemany(
            "INSERT INTO items VALUES (:order, :item, :size, :price, :final_sale, :refunds, NULL)",
            [{"order": order["order"], "size": None, "final_sale": 0, "refunds": 0} | item for item in order["items"]],
        )


def _customer(context: RunContext) -> str:
    if "customer" not in context.deps:
        raise PermissionError("No customer is signed in.")
    return str(context.deps["customer"])


def _own_order(db: sqlite3.Connection, context: RunContext, order: int) -> Record:
    """Return one of the customer's orders. Somebody else's looks like one that does not exist."""
    row = db.execute("SELECT * FROM orders WHERE id = ? AND customer = ?", [order, _customer(context)]).fetchone()
    if row is None:
        raise ValueError(f"This customer has no order {order}.")
    return _with_items(db, row)


def _own_item(db: sqlite3.Connection, context: RunContext, order: int, name: str) -> Record:
    items: list[Record] = _own_order(db, context, order)["items"]
    for item in items:
        if item["item"] == name.strip().lower():
            return item
    raise ValueError(f"Order {order} has no {name}. It has: {', '.join(item['item'] for item in items)}.")


def _with_items(db: sqlite3.Connection, order: sqlite3.Row) -> Record:
    query = "SELECT item, size, price, final_sale, refunds, exchanged_for FROM items WHERE order_id = ? ORDER BY rowid"
    items = [dict(row) for row in db.execute(query, [order["id"]])]
    shown = {name: order[name] for name in ("status", "days_since_delivery", "address")}
    return {"order": order["id"], **shown, "items": items}
