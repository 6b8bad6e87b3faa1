"""Which model, at which address, over which protocol and with which key. It imports no SDK.

A key goes only to the server that it was set for. OPENAI_API_KEY belongs to OPENAI_BASE_URL, or to
OpenAI if that is unset, and Anthropic's pair works the same way. Any other server gets
MINICODER_API_KEY or nothing. Bedrock and Vertex get only their cloud's credentials.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, get_args
from urllib.parse import urlsplit

from minicoder.full.providers import hosts

Protocol = Literal["messages", "responses", "chat", "bedrock", "vertex"]
DEFAULT_MODEL = "claude-sonnet-5-6"
ALIASES = {"sonnet": DEFAULT_MODEL, "opus": "claude-opus-5-6", "haiku": "claude-haiku-5-5"}
# Claude Code's further words for a model. None stands for whichever would be used anyway.
SYNONYMS = {"opusplan": "opus", "best": "opus", "fable": "opus", "default": None, "inherit": None}
DEFAULT_MODELS: dict[Protocol, str] = {
    "messages": ALIASES["sonnet"],
    "responses": "gpt-6.2-sol",
    "chat": "gpt-6-sol",  # later ones call tools only through Responses
    "vertex": ALIASES["sonnet"],
}
OPENAI_NAME = re.compile(r"gpt-\d|o\d")  # not gpt-oss, which other people serve
LIMITS = {  # tokens in and out; the first pattern that fits the name counts
    r"claude-[a-z]+-(5|4[-.][6-8](?!\d))": (1_000_000, 128_000),
    r"claude-": (200_000, 64_000),
    r"gpt-6": (922_000, 128_000),
    r"gpt-5": (272_000, 128_000),
    r"gpt-4[o.]|o\d": (128_000, 16_000),
    r"gemini-(2\.5|[3-9])": (1_000_000, 64_000),  # its OpenAI-style list of models has no sizes
}
CAUTIOUS_LIMITS = (32_000, 16_000)  # for any other model, until its server says more
MAKER_IN_FRONT = re.compile(r".*(/|\banthropic\.)")  # as routers and Bedrock write a name


class NoKey(ValueError):
    """There are no credentials for a server that needs them."""


@dataclass(frozen=True)
class Maker:
    url: str
    url_variable: str
    key_variables: tuple[str, ...]
    light: str

    def home(self, environ: Mapping[str, str]) -> str:
        """The one address that this maker's variables are meant for."""
        return checked(environ.get(self.url_variable, "").strip() or self.url)

    def is_set(self, environ: Mapping[str, str]) -> bool:
        return any(environ.get(name) for name in (self.url_variable, *self.key_variables))


ANTHROPIC = Maker(
    url="https://api.anthropic.com",
    url_variable="ANTHROPIC_BASE_URL",
    key_variables=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    light=ALIASES["haiku"],
)
OPENAI = Maker(
    url="https://api.openai.com/v1",
    url_variable="OPENAI_BASE_URL",
    key_variables=("OPENAI_API_KEY",),
    light="gpt-6-luna",
)


@dataclass(frozen=True)
class Cloud:
    switch: str  # the variable that sends Claude's requests there
    url_variable: str
    url: str  # it stands in until the SDK has worked out the region's own


CLOUDS: dict[Protocol, Cloud] = {
    "bedrock": Cloud("CLAUDE_CODE_USE_BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL", "https://amazonaws.com"),
    "vertex": Cloud("CLAUDE_CODE_USE_VERTEX", "ANTHROPIC_VERTEX_BASE_URL", "https://googleapis.com"),
}


@dataclass(frozen=True)
class Endpoint:
    protocol: Protocol
    model: str
    base_url: str
    key: str = field(default="", repr=False)
    key_header: str = "Authorization"
    effort: str | None = None  # the user's choice for `model`; other models keep their usual one

    def effort_of(self, model: str) -> str | None:
        return self.effort if model == self.model else None

    @property
    def maker(self) -> Maker:
        return maker_of(self.protocol)

    @property
    def official(self) -> bool:
        return same_server(self.base_url, self.maker.url)

    @property
    def window(self) -> int:
        return limits(self.model)[0]

    @property
    def light(self) -> str:
        """A cheap model for side jobs. Only the maker's own server is sure to have one."""
        return self.maker.light if self.official else self.model


def maker_of(protocol: Protocol) -> Maker:
    return OPENAI if protocol in ("responses", "chat") else ANTHROPIC


def bare_name(model: str) -> str:
    return MAKER_IN_FRONT.sub("", model, count=1)


def is_claude(model: str) -> bool:
    return bare_name(model).startswith("claude-")


def limits(model: str) -> tuple[int, int]:
    for pattern, sizes in LIMITS.items():
        if re.match(pattern, bare_name(model)):
            return sizes
    return CAUTIOUS_LIMITS


def is_familiar(model: str) -> bool:
    return limits(model) != CAUTIOUS_LIMITS


def plain(name: str | None) -> str | None:
    """A model's own name, from any way of writing it that a `.claude` folder may hold."""
    word = (name or "").strip().removesuffix("[1m]")
    word = SYNONYMS.get(word.lower(), word) or ""
    return ALIASES.get(word.lower(), word) or None


def resolve(
    model: str | None = None,
    base_url: str | None = None,
    protocol: str | None = None,
    environ: Mapping[str, str] = os.environ,
) -> Endpoint:
    """Arguments come first, then the environment, then a guess. Raises ValueError for a bad choice."""
    model = (model or environ.get("MINICODER_MODEL", "")).strip()
    model = ALIASES.get(model, model)
    url = (base_url or environ.get("MINICODER_BASE_URL", "")).strip()
    if url:
        model = model or hosts.azure_deployment(url)
        url = checked(url)
    asked = protocol or environ.get("MINICODER_PROTOCOL", "").strip() or guess(model, url, environ)
    chosen = protocol_named(asked)
    if chosen in CLOUDS:
        return on_cloud(chosen, model, url, environ)
    maker = maker_of(chosen)
    url = url or maker.home(environ)
    if not model and not same_server(url, maker.home(environ)):
        raise ValueError(f"Which model should {url} run? Name it with --model or MINICODER_MODEL.")
    if not model and chosen == "messages":
        model = plain(environ.get("ANTHROPIC_MODEL")) or ""
    elif not model:
        model = hosts.azure_deployment(environ.get(OPENAI.url_variable, ""))
    url = hosts.with_usual_path(url, chosen)
    key = key_for(url, maker, environ)
    is_token = key == environ.get("ANTHROPIC_AUTH_TOKEN", "").strip()
    header = "Authorization"
    if chosen == "messages" and hosts.wants_key_header(url) and not is_token:
        header = "X-Api-Key"
    return Endpoint(chosen, model or DEFAULT_MODELS[chosen], url, key, header)


def on_cloud(protocol: Protocol, model: str, url: str, environ: Mapping[str, str]) -> Endpoint:
    cloud = CLOUDS[protocol]
    if url:
        raise ValueError(f"Your cloud credentials go to no base URL but the one in {cloud.url_variable}.")
    model = model or plain(environ.get("ANTHROPIC_MODEL")) or DEFAULT_MODELS.get(protocol, "")
    if protocol == "bedrock" and (not model or model.startswith("claude-")):
        # An id also says in which regions a request may run, so it is not ours to guess.
        raise ValueError(
            "Bedrock has its own ids for models, such as us.anthropic.claude-sonnet-4-6. "
            "Give one with --model or ANTHROPIC_MODEL."
        )
    return Endpoint(protocol, model, checked(environ.get(cloud.url_variable, cloud.url)))


def cloud_switched_on(environ: Mapping[str, str]) -> Protocol | None:
    for protocol, cloud in CLOUDS.items():
        if environ.get(cloud.switch, "").strip().lower() in ("1", "true", "yes", "on"):
            return protocol
    return None


def protocol_named(name: str) -> Protocol:
    protocols: tuple[Protocol, ...] = get_args(Protocol)
    for protocol in protocols:
        if protocol == name:
            return protocol
    raise ValueError(f"{name!r} is not a protocol. Choose from: {', '.join(protocols)}.")


def guess(model: str, url: str, environ: Mapping[str, str]) -> Protocol:
    cloud = cloud_switched_on(environ)
    if cloud and not url and (not model or is_claude(model) or model.startswith("arn:")):
        return cloud
    if model.startswith("claude-"):
        return "messages"
    if url:
        if same_server(url, ANTHROPIC.url) or url == ANTHROPIC.home(environ):
            return "messages"
        if url.endswith(("/anthropic", "/anthropic/v1")):
            return "messages"
        if OPENAI_NAME.match(model) or same_server(url, OPENAI.url):
            return "responses"
        return "chat"
    if environ.get(ANTHROPIC.url_variable) and not OPENAI.is_set(environ):
        return "messages"
    if OPENAI_NAME.match(model):
        return "responses"
    if model and not same_server(OPENAI.home(environ), OPENAI.url):
        return "chat"
    if OPENAI.is_set(environ) and not ANTHROPIC.is_set(environ):
        return "responses"
    return "messages"


def key_for(url: str, maker: Maker, environ: Mapping[str, str]) -> str:
    names: list[str] = []
    if same_server(url, maker.home(environ)):
        names += maker.key_variables
    if not same_server(url, ANTHROPIC.url) and not same_server(url, OPENAI.url):
        names.append("MINICODER_API_KEY")  # so a forgotten --base-url does not hand it to a maker
    for name in names:
        key = environ.get(name, "").strip()
        if key:
            if not re.fullmatch(r"[!-~]+", key):
                raise ValueError(f"{name} holds a space or a character that no key has. Paste it again.")
            return key
    return ""


def checked(url: str) -> str:
    url = hosts.without_azure_extras(url)
    if "@" in url or "?" in url:  # not quoted, since it may hold a secret
        raise ValueError("A base URL cannot hold a password or a query. Put the key in MINICODER_API_KEY.")
    with suppress(ValueError):
        scheme, host, _ = server_of(url)
        if scheme in ("http", "https") and host and url.isprintable() and " " not in url:
            return re.sub(r"(/chat/completions|/responses|/messages)?/*$", "", url, count=1)
    raise ValueError(f"{url!r} is not a base URL. One looks like http://localhost:11434/v1.")


def server_of(url: str) -> tuple[str, str | None, int]:
    address = urlsplit(url)
    usual_port = 443 if address.scheme == "https" else 80
    return address.scheme, address.hostname, address.port or usual_port


def same_server(one: str, other: str) -> bool:
    return server_of(one) == server_of(other)
