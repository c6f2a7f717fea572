"""Generated puzzles, in which a few numbers are combined into a target."""
