"""Claude on Amazon Bedrock and Google's Vertex AI. The SDK's clients find the credentials, and sign."""

import json
import os
from collections.abc import AsyncGenerator
from importlib import import_module
from typing import Any

import anthropic
import httpx2

from minicoder.full.providers.anthropic import events_from
from minicoder.full.providers.choose import Endpoint
from minicoder.messages import Json
from minicoder.model import ModelError

Client = anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex

LIBRARIES = {"bedrock": "boto3", "vertex": "google.auth"}  # each comes with the extra of that name


def client_for(endpoint: Endpoint, http_client: httpx2.AsyncClient) -> Client:
    """Raises ValueError, naming what is missing. Credentials are not looked for until a request."""
    cloud = endpoint.protocol
    try:
        import_module(LIBRARIES[cloud])
    except ImportError:
        raise ValueError(f"{cloud.title()} needs {LIBRARIES[cloud]}. Install minicoder[{cloud}].") from None
    if cloud == "bedrock":
        return bedrock_client(http_client)
    return vertex_client(http_client)


def bedrock_client(http_client: httpx2.AsyncClient) -> Client:
    try:
        return anthropic.AsyncAnthropicBedrock(http_client=http_client, max_retries=0)
    except ValueError:
        raise ValueError("Bedrock needs a region. Set AWS_REGION, or put one in your AWS profile.") from None
    except Exception as error:  # boto3's own, as for a profile that does not exist
        raise ValueError(f"Your AWS settings could not be loaded: {error}") from error


def vertex_client(http_client: httpx2.AsyncClient) -> Client:
    for variable in ("ANTHROPIC_VERTEX_PROJECT_ID", "CLOUD_ML_REGION"):
        if not os.environ.get(variable):
            raise ValueError(f"Vertex needs {variable} to be set.")
    return anthropic.AsyncAnthropicVertex(http_client=http_client, max_retries=0)


def post(client: Client, content: bytes) -> AsyncGenerator[Json, None]:
    async def send() -> anthropic.AsyncStream[Any]:
        fields = json.loads(content)  # bytes will not do: the client moves the model into the address
        try:
            return await client.post(
                "/v1/messages",
                body=fields,
                cast_to=object,
                stream=True,
                stream_cls=anthropic.AsyncStream[Any],
            )
        except anthropic.AnthropicError:
            raise
        except Exception as error:  # the SDK lets the errors of the clouds' libraries through
            raise ModelError(f"The cloud's credentials could not be loaded: {error}", 401) from error

    return events_from(send)
