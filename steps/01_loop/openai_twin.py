"""The same agent on OpenAI's Responses API. The field names change; the loop does not."""

import json
import os
import sys

import openai
from main import Json, inside, parse_options, prompts, say

MODEL = os.environ.get("MINICODER_MODEL", "gpt-6.2-sol")
READ = {
    "type": "function",
    "name": "Read",
    "description": "Read a text file, given its relative path.",
    "parameters": {"type": "object", "properties": {"file_path": {"type": "string"}}},
    "strict": False,
}


def answer(call: Json) -> Json:
    """Run one call. A result has no error flag here, so a failure says so in words."""
    say(f"* {call['name']}({call['arguments']})")
    try:
        arguments = json.loads(call["arguments"])
        output = inside(arguments["file_path"]).read_text("utf-8-sig")
    except Exception as error:
        output = f"Error: {error}"
    say(f"  | {output[:70]!r}")
    return {"type": "function_call_output", "call_id": call["call_id"], "output": output}


def run(client: openai.OpenAI, items: list[Json]) -> None:
    while True:
        body: Json = {"model": MODEL, "tools": [READ], "input": items, "store": False}
        reply = client.responses.create(**body)
        if reply.status != "completed":
            sys.exit(f"The reply is {reply.status}.")
        output: list[Json] = [item.to_dict() for item in reply.output]
        items.extend(output)
        say(reply.output_text)
        results = []
        for item in output:
            if item["type"] == "function_call":
                results.append(answer(item))
        if not results:
            return
        items.extend(results)


def main() -> None:
    options = parse_options()
    client = openai.OpenAI()
    items: list[Json] = []
    for prompt in prompts(options.prompt):
        items.append({"role": "user", "content": prompt})
        run(client, items)


if __name__ == "__main__":
    main()
