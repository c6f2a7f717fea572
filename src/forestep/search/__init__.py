"""Which steps are tried, and which result is kept: one module a search."""
