"""Bedrock, Vertex AI and every other service that Pydantic AI knows, reached through `pydantic_ai.direct`."""

from forestep.core.errors import require

for _module in ("pydantic_ai", "boto3", "google", "google.auth"):
    require("bridge", "This model", _module)
