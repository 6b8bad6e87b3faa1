"""A stand-in that starts quickly. It sends its prompt to the model, then runs it as Python."""

import json
import os
import sys
from http.client import HTTPConnection


def ask(words):
    server = HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"))
    body = {"model": "claude-sonnet-5-6", "max_tokens": 500, "messages": [{"role": "user", "content": words}]}
    headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"], "anthropic-version": "2023-06-01"}
    server.request("POST", "/v1/messages", json.dumps(body), {**headers, "content-type": "application/json"})
    return server.getresponse().read()


def write(name, text):
    with open(name, "w") as file:
        file.write(text)


if __name__ == "__main__":
    ask("Hello")
    exec(sys.argv[-1])
