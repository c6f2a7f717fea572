"""MATH: competition problems."""
