"""Tuning a model's weights on its agent's successful episodes. Importing this does not import torch."""

from forestep.learning.weights.method import Weights

__all__ = ["Weights"]
