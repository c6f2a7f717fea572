"""Sokoban: pushing boxes onto targets, on small generated boards."""
