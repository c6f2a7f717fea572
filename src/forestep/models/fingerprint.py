"""Recognising the model that an encoder or adapter was trained for."""

import math

from pydantic import BaseModel, PositiveInt

FINGERPRINT_TEXT = "Which step comes next: 1, 2 or 3?"


class BaseModelIdentity(BaseModel):
    """A model, known by its embeddings, whatever folder it is loaded from."""

    name: str
    width: PositiveInt
    fingerprint: list[float]
    """The start of the mean embedding of `FINGERPRINT_TEXT`."""

    @classmethod
    def of(cls, name: str, embedding: list[float]) -> "BaseModelIdentity":
        """Identify a model by its mean embedding of `FINGERPRINT_TEXT`."""
        return cls(name=name, width=len(embedding), fingerprint=embedding[:64])

    def matches(self, embedding: list[float]) -> bool:
        """Check whether a mean embedding of `FINGERPRINT_TEXT` is this model's, allowing for rounding."""
        if len(embedding) != self.width:
            return False
        start = embedding[: len(self.fingerprint)]
        return math.dist(start, self.fingerprint) <= 0.005 * math.hypot(*start)
