"""The floor: a loop on the `anthropic` SDK with no checks, transcript or output. Not an agent to use."""

import asyncio
import gc
import json
import os
from pathlib import Path
from typing import Any

PARAMETERS = {"Read": "file_path", "Bash": "command"}


async def answer(call: dict[str, Any]) -> dict[str, str]:
    argument = call["input"][PARAMETERS[call["name"]]]
    if call["name"] == "Bash":
        child = await asyncio.create_subprocess_exec("bash", "-c", argument, stdout=asyncio.subprocess.PIPE)
        output, _ = await child.communicate()
    else:
        output = Path(argument).read_bytes()
    return {"type": "tool_result", "tool_use_id": call["id"], "content": output.decode()}


async def main() -> None:
    gc.disable()  # the quickest way to load the SDK
    from anthropic import AsyncAnthropic, AsyncStream

    client = AsyncAnthropic(base_url=os.environ["URL"], api_key="dummy", max_retries=0)
    gc.freeze()
    gc.enable()
    tools = [
        {"name": name, "input_schema": {"type": "object", "properties": {parameter: {"type": "string"}}}}
        for name, parameter in PARAMETERS.items()
    ]
    history: list[dict[str, Any]] = [{"role": "user", "content": os.environ["PROMPT"]}]
    request = {"model": "scripted", "max_tokens": 1024, "stream": True, "tools": tools, "messages": history}
    while True:
        calls, tasks = [], []
        async for event in await client.post(
            "/v1/messages", body=request, cast_to=object, stream=True, stream_cls=AsyncStream[Any]
        ):
            if event.get("content_block", {}).get("type") == "tool_use":
                calls.append(event["content_block"])
            elif event.get("delta", {}).get("partial_json"):  # the script sends them whole
                calls[-1]["input"] = json.loads(event["delta"]["partial_json"])
                tasks.append(asyncio.create_task(answer(calls[-1])))
        history.append({"role": "assistant", "content": calls})
        history.append({"role": "user", "content": await asyncio.gather(*tasks)})


if __name__ == "__main__":
    asyncio.run(main())
