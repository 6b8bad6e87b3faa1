"""Not yet an agent: words go in, words come out, and nothing else can happen."""

import anthropic
from main import MODEL, Json, parse_options, prompts, say


def main() -> None:
    options = parse_options()
    client = anthropic.Anthropic()
    for prompt in prompts(options.prompt):
        messages = [{"role": "user", "content": prompt}]
        body: Json = {"model": MODEL, "max_tokens": 16_000, "messages": messages}
        reply = client.messages.create(**body)
        for block in reply.content:
            if block.type == "text":
                say(block.text)


if __name__ == "__main__":
    main()
