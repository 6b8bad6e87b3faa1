"""A hook that is a web service: the input is POSTed, and the body of a 2xx answer decides."""

import json
import re

from minicoder.full.common.process import environment
from minicoder.full.hooks.command import MAX_OUTPUT_BYTES
from minicoder.full.hooks.outcome import Outcome, parse
from minicoder.full.hooks.section import Action
from minicoder.messages import Json

VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")  # ${NAME} or $NAME


def filled_in(action: Action) -> dict[str, str]:
    """The hook's headers. A variable that it does not list is left empty."""
    allowed = {name: value for name, value in environment().items() if name in action.allowed_variables}

    def value_of(variable: re.Match[str]) -> str:
        return allowed.get(variable[1] or variable[2], "")

    headers = {}
    for name, template in action.headers.items():
        headers[name] = VARIABLE.sub(value_of, template).strip()
        if not headers[name].isprintable():  # the library's own complaint would quote the secret
            raise ValueError(f"the header {name} holds a control character")
    return headers


async def post(action: Action, payload: Json) -> Outcome:
    import httpx2

    from minicoder.full.common.network import route_to

    headers = httpx2.Headers({"content-type": "application/json"})
    for name, value in filled_in(action).items():
        headers[name] = value
    route = route_to(action.url)
    body = bytearray()
    async with (
        httpx2.AsyncClient(timeout=None, follow_redirects=False, **route) as client,  # the caller keeps time
        client.stream("POST", action.url, content=json.dumps(payload), headers=headers) as response,
    ):
        if not response.is_success:
            raise ValueError(f"the server answered {response.status_code}")
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_OUTPUT_BYTES:
                raise ValueError(f"the answer is over {MAX_OUTPUT_BYTES:,} bytes")
    return parse(body.decode(errors="replace"), payload["hook_event_name"])
