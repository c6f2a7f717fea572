"""The embedded engine: any causal model from the Hugging Face hub or a folder, run in this process."""

from forestep.models.local.model import LocalModel

__all__ = ["LocalModel"]
