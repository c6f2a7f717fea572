"""Agent files and flags, to and from an `Agent`."""
