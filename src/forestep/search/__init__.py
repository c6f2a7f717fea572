"""Which steps are tried, and which result is kept: one module per search."""
