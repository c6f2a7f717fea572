"""A user's file of tools. The stored runs hold digests of this source too."""


def stock(item: str) -> int:
    """Count an item."""
    return len(item)


def restock(item: str) -> str:
    """Order more of an item."""
    return "Ordered."
