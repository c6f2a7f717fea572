"""Reading an answer out of prose."""
