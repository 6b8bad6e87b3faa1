"""Not yet an agent: words go in, words come out, and nothing else can happen."""

import os
import sys

import anthropic

reply = anthropic.Anthropic().messages.create(
    model=os.environ.get("MINICODER_MODEL", "claude-sonnet-5-6"),
    max_tokens=16_000,
    messages=[{"role": "user", "content": " ".join(sys.argv[1:]) or input("> ")}],
)
text = "".join(block.text for block in reply.content if block.type == "text")
print("".join(char for char in text if char.isprintable() or char in "\n\t"))
