from forestep import tool


@tool(read_only=True)
def add(a: int, b: int) -> int:
    """Add two whole numbers."""
    return a + b


@tool(read_only=True)
def lookup(term: str) -> str:
    """Look a term up."""
    return f"entry for {term}"
