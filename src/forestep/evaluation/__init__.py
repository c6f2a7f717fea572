"""Comparing strategies: read tasks, run episodes, score, store and test the differences."""
