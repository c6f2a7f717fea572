"""Amazon Bedrock's Converse API."""

import functools
import os
from dataclasses import dataclass, replace
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from pydantic_ai.models.bedrock import BedrockConverseModel
from pydantic_ai.providers.bedrock import BedrockProvider

from forestep.core.errors import UsageError
from forestep.core.secrets import keep_secret
from forestep.models.bridge.connection import Client
from forestep.models.bridge.model import BridgedModel


@dataclass(eq=False, repr=False, kw_only=True)
class BedrockModel(BridgedModel):
    """A model on Bedrock. Each process finds its own credentials, as the AWS command line does.

    Args:
        region: By default `AWS_REGION`, `AWS_DEFAULT_REGION`, or else that of the AWS profile.
        base_url: By default `AWS_ENDPOINT_URL_BEDROCK_RUNTIME`, or else the region's.
    """

    service = replace(BridgedModel.service, provider="bedrock")
    seller = "aws"
    login_errors = (BotoCoreError, ClientError)

    region: str | None = None
    base_url: str | None = None

    def _connect(self) -> Client:
        return Client(BedrockConverseModel(self.model, provider=BedrockProvider(bedrock_client=self._login)))

    @functools.cached_property
    def _login(self) -> Any:
        """boto3's client, which serves every event loop."""
        session = boto3.Session(region_name=self.region or os.environ.get("AWS_REGION"))
        if not session.region_name:
            raise UsageError("It needs a region. Set AWS_REGION, or the option region.")
        if api_key := os.environ.get("AWS_BEARER_TOKEN_BEDROCK"):
            keep_secret(api_key)
        elif credentials := session.get_credentials():
            keep_secret(credentials.secret_key)
        else:
            raise UsageError("It needs credentials. Set up an AWS profile, or set AWS_BEARER_TOKEN_BEDROCK.")
        config = Config(
            retries={"total_max_attempts": 1},
            connect_timeout=10,
            read_timeout=self.timeout,
            max_pool_connections=100,
        )
        client = session.client("bedrock-runtime", endpoint_url=self.base_url, config=config)
        client.meta.events.register("before-send", _hide_session_token)
        self.region = session.region_name  # A copy on another machine must reach the same place.
        self.base_url = client.meta.endpoint_url
        return client


def _hide_session_token(request: Any, **_: Any) -> None:
    """Hide the token of each request, since tokens are renewed, and AWS quotes it when it refuses a signature."""
    token = request.headers.get("X-Amz-Security-Token", "")
    keep_secret(token.decode() if isinstance(token, bytes) else token)
