"""Blocksworld: stacking blocks to a plan."""
