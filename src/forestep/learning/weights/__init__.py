"""Tuning a model's weights on its agent's successes. It starts in `method`, which imports no torch."""
