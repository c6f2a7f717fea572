"""The embedded engine: any causal model from the Hugging Face hub or a folder, run in this process.

`LocalModel` hands a request to the `Engine`, which makes a job of it. The scheduler advances all jobs together: a
runner computes their logits in one forward pass, and `sampling` chooses their next tokens.
"""

from forestep.models.local.model import LocalModel

__all__ = ["LocalModel"]
