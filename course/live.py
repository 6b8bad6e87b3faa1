"""`--live`: a real provider behind the same loopback server that the mock stands behind."""

import io
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from course.chapters import ROOT
from course.stage import Live
from minicoder.full.common.encoding import decode
from minicoder.full.providers.choose import ANTHROPIC, CLOUDS, OPENAI, NoKey, resolve

CHOICES = ("MINICODER_MODEL", "MINICODER_PROTOCOL", "ANTHROPIC_MODEL")
SERVERS = {  # an address, and the keys that go to it
    ANTHROPIC.url_variable: ANTHROPIC.key_variables,
    OPENAI.url_variable: OPENAI.key_variables,
    "MINICODER_BASE_URL": ("MINICODER_API_KEY",),
}
NAMES = (*CHOICES, *SERVERS, *(key for keys in SERVERS.values() for key in keys))


def go_live(model: str | None, base_url: str | None, protocol: str | None) -> Live:
    # A run on the mock need not load these.
    from minicoder.full.providers.connect import connect
    from mock_model.gateway import gateway

    endpoint = resolve(model, base_url, protocol, variables())
    try:
        connection = connect(endpoint)
    except NoKey as error:
        raise NoKey(f"{error} Keys can also go in {ROOT / '.env'}, one NAME=value a line.") from error
    print(f"Requests go to {connection.endpoint.base_url}, over the {endpoint.protocol} protocol.")
    window = connection.window(endpoint.model)
    return Live(gateway(connection, endpoint.model, known_keys(), window.listing), endpoint.model)


def env_files() -> list[Path]:
    return [path for path in (Path.cwd() / ".env", ROOT / ".env") if path.is_file()]


def known_keys() -> list[str]:
    """Every provider's key that an agent could come across, whether or not it is the one in use."""
    sources = [ours(os.environ)]
    for path in env_files():
        with suppress(ValueError):  # only a live run needs the file, and `variables` tells it what is wrong
            sources.append(read_env(path))
    keys = []
    for source in sources:
        keys += [value.strip() for name, value in source.items() if name.endswith(("_KEY", "_TOKEN"))]
    return keys


def variables() -> dict[str, str]:
    """From the environment, then this folder's .env, then the checkout's. os.environ is left as it is."""
    files = {str(path): read_env(path) for path in env_files()}
    sources = {"the environment": ours(os.environ), **files}
    found: dict[str, str] = {}
    for source in sources.values():
        for name in CHOICES:
            if name in source:
                found.setdefault(name, source[name])
    for address, keys in SERVERS.items():
        found |= server(address, keys, sources)
    for cloud in CLOUDS.values():  # never from a file, which could redirect your cloud's credentials
        for name in (cloud.switch, cloud.url_variable):
            if name in os.environ:
                found[name] = os.environ[name]
    return found


def server(address: str, keys: tuple[str, ...], sources: dict[str, dict[str, str]]) -> dict[str, str]:
    """An address and its key come from one place, so that a stray .env cannot redirect your key."""
    places = []  # those that set any of these, and what they set
    for where, source in sources.items():
        values = {name: source[name] for name in (address, *keys) if name in source}
        if values:
            places.append((where, values))
    if not places:
        return {}
    first, chosen = places[0]
    if address not in chosen:
        for where, values in places:
            if list(values) == [address]:
                key = next(iter(chosen))
                raise ValueError(f"{key} is set in {first}, but {address} in {where}. Set both in one place.")
    return chosen


def read_env(path: Path) -> dict[str, str]:
    from dotenv.parser import parse_stream  # unlike dotenv_values, it says which lines it could not read

    try:
        content = decode(path.read_bytes())
    except (OSError, UnicodeError) as error:
        raise ValueError(f"Cannot read {path} as UTF-8 or UTF-16 text: {error}") from error
    lines = list(parse_stream(io.StringIO(content, newline=None)))
    for line in lines:
        if line.value is not None and "${" not in line.value:
            continue
        written = line.original.string if line.error else line.key or ""
        for name in NAMES:
            if name in written:  # the line is not quoted, since it may hold a key
                raise ValueError(
                    f"{path}: write the line for {name} as {name}=value, with no ${{...}} in it."
                )
    return ours({line.key: line.value for line in lines if line.key and line.value})


def ours(source: Mapping[str, str]) -> dict[str, str]:
    return {name: source[name] for name in NAMES if source.get(name, "").strip()}
