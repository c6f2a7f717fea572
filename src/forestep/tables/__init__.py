"""Bytes in, rows out, for task files and databases alike."""
