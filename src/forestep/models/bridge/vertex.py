"""Gemini and Claude on Google's Vertex AI."""

import functools
import os
from dataclasses import dataclass, replace
from typing import Any

import google.auth
import httpx2
from google.auth.exceptions import DefaultCredentialsError, RefreshError
from pydantic_ai.models import create_async_httpx2_client

from forestep.core.errors import UsageError, require
from forestep.core.secrets import keep_secret
from forestep.models.bridge.connection import Client
from forestep.models.bridge.model import BridgedModel

_SCOPE = "https://www.googleapis.com/auth/cloud-platform"


@dataclass(eq=False, repr=False, kw_only=True)
class VertexModel(BridgedModel):
    """A model on Vertex AI. Each process finds its own Application Default Credentials.

    Args:
        project: By default `GOOGLE_CLOUD_PROJECT`, or else that of the credentials.
        region: By default `GOOGLE_CLOUD_LOCATION`, or else `global`.
        base_url: By default the region's.
    """

    service = replace(BridgedModel.service, provider="vertex")
    seller = "google"
    login_errors = (DefaultCredentialsError, RefreshError)

    project: str | None = None
    region: str | None = None
    base_url: str | None = None

    @functools.cached_property
    def _login(self) -> Any:
        """The credentials, which renew their own token."""
        credentials, project = google.auth.default(scopes=[_SCOPE])
        self.project = self.project or project  # A copy on another machine must reach the same place.
        self.region = self.region or os.environ.get("GOOGLE_CLOUD_LOCATION") or "global"
        if not self.project:
            raise UsageError("It needs a project. Set GOOGLE_CLOUD_PROJECT, or the option project.")
        return credentials

    def _connect(self) -> Client:
        is_claude = self.model.startswith("claude")
        require("bridge", "It", "anthropic" if is_claude else "google.genai")
        http = create_async_httpx2_client()
        http.event_hooks["request"].append(_hide_token)
        shared: dict[str, Any] = {"credentials": self._login, "base_url": self.base_url, "http_client": http}
        assert self.project and self.region
        if is_claude:
            from anthropic import AsyncAnthropicVertex
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            client = AsyncAnthropicVertex(project_id=self.project, region=self.region, open_telemetry=False, **shared)
            return Client(AnthropicModel(self.model, provider=AnthropicProvider(anthropic_client=client)), http)
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google_cloud import GoogleCloudProvider

        provider = GoogleCloudProvider(project=self.project, location=self.region, **shared)
        return Client(GoogleModel(self.model, provider=provider), http)


async def _hide_token(request: httpx2.Request) -> None:
    keep_secret(request.headers.get("authorization", "").removeprefix("Bearer "))
