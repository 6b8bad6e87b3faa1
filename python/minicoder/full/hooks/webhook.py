"""A hook that is a web service: the input is POSTed, and the body of a 2xx answer decides."""

import json
import re

from minicoder.full.common.process import environment
from minicoder.full.hooks.command import MAX_OUTPUT_BYTES
from minicoder.full.hooks.config import Action
from minicoder.full.hooks.outcome import Outcome, parse
from minicoder.messages import Json

VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")


async def post(action: Action, payload: Json) -> Outcome:
    import httpx2

    allowed = {name: value for name, value in environment().items() if name in action.allowed_variables}
    headers = httpx2.Headers({"content-type": "application/json"})
    for name, value in action.headers.items():
        headers[name] = VARIABLE.sub(lambda found: allowed.get(found[1] or found[2], ""), value).strip()
        if not headers[name].isprintable():  # the library's own complaint would quote the secret
            raise ValueError(f"the header {name} holds a control character")
    body = bytearray()
    async with (
        httpx2.AsyncClient(timeout=None, follow_redirects=False) as client,  # the caller keeps the time
        client.stream("POST", action.url, content=json.dumps(payload), headers=headers) as response,
    ):
        if not response.is_success:
            raise ValueError(f"the server answered {response.status_code}")
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_OUTPUT_BYTES:
                raise ValueError(f"the answer is over {MAX_OUTPUT_BYTES:,} bytes")
    return parse(body.decode(errors="replace"), payload["hook_event_name"])
