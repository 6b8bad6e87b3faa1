"""The clouds' own ways with addresses and keys."""

import re
from urllib.parse import urlsplit

AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
BEDROCK_HOSTS = (".amazonaws.com", ".api.aws")
API_VERSION = re.compile(r"\?api-version=[\w.-]+$")
DEPLOYMENT = re.compile(r"/openai/deployments/([\w.-]+)")


def is_on(url: str, hosts: tuple[str, ...]) -> bool:
    try:
        return (urlsplit(url).hostname or "").endswith(hosts)
    except ValueError:
        return False


def without_azure_extras(url: str) -> str:
    """Azure's portal shows addresses with a deployment and a version. /openai/v1 needs neither."""
    if not is_on(url, AZURE_HOSTS):
        return url
    url = API_VERSION.sub("", url)
    address = urlsplit(url)
    if address.path.startswith("/openai"):
        return address._replace(path="/openai/v1").geturl()
    return url


def azure_deployment(url: str) -> str:
    """The model's name, if the address holds it."""
    found = DEPLOYMENT.search(url)
    if found and is_on(url, AZURE_HOSTS):
        return found[1]
    return ""


def with_usual_path(url: str, protocol: str) -> str:
    """One SDK adds /v1 by itself, and the other expects it."""
    if not urlsplit(url).path and is_on(url, AZURE_HOSTS):
        url += "/anthropic" if protocol == "messages" else "/openai/v1"
    if protocol == "messages":
        return url.removesuffix("/v1")
    if not urlsplit(url).path:
        return f"{url}/v1"
    return url


def wants_key_header(url: str) -> bool:
    """Bedrock and Foundry take a key for the Messages API in x-api-key, and others as a bearer token."""
    return is_on(url, AZURE_HOSTS + BEDROCK_HOSTS)
