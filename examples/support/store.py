"""A clothes shop's orders. The tools do what they are told, so keeping to the policy is up to the agent."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from forestep import tool

_ORDERS = Path(__file__).with_name("orders.json").read_text(encoding="utf-8")
Record = dict[str, Any]


class Store:
    def __init__(self) -> None:
        self.orders: dict[int, Record] = {order["order"]: order for order in json.loads(_ORDERS)}

    @tool(read_only=True)
    def get_order(self, order: int) -> Record:
        """Look up an order by its number."""
        if order not in self.orders:
            raise ValueError(f"There is no order {order}.")
        return self.orders[order]

    @tool(read_only=True)
    def find_orders(self, email: str) -> list[Record]:
        """List a customer's orders."""
        return [order for order in self.orders.values() if order["email"] == email.strip().lower()]

    def cancel_order(self, order: int) -> str:
        """Cancel a whole order."""
        self.get_order(order)["status"] = "cancelled"
        return f"Order {order} is cancelled."

    def change_address(self, order: int, address: str) -> str:
        """Send an order to another address: the street and the town."""
        self.get_order(order)["address"] = " ".join(address.replace(",", " ").strip(" .").split()).title()
        return f"Order {order} will go to {address}."

    def refund_item(self, order: int, item: str) -> str:
        """Refund one item of an order, such as "scarf"."""
        found = self._item(order, item)
        found["refunds"] = found.get("refunds", 0) + 1
        return f"${found['price']} is refunded for the {found['item']}."

    def exchange_item(self, order: int, item: str, size: Literal["S", "M", "L", "XL"]) -> str:
        """Exchange one item of an order for another size."""
        found = self._item(order, item)
        found["exchanged_for"] = size
        return f"The {found['item']} will be sent in size {size}."

    def _item(self, order: int, name: str) -> Record:
        items: list[Record] = self.get_order(order)["items"]
        for item in items:
            if item["item"] == name.strip().lower():
                return item
        raise ValueError(f"Order {order} has no {name}. It has: {', '.join(item['item'] for item in items)}.")


def make_tools() -> list[Callable[..., Any]]:
    """Each episode gets a store of its own."""
    store = Store()
    return [
        store.get_order,
        store.find_orders,
        store.cancel_order,
        store.change_address,
        store.refund_item,
        store.exchange_item,
    ]


def state(tools: dict[str, Callable[..., Any]]) -> dict[int, Record]:
    """What is compared at the end of a task: every order."""
    return {order["order"]: tools["get_order"](order["order"]) for order in json.loads(_ORDERS)}
