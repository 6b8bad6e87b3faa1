"""An agent on the Responses API and the standard library, with one tool for three jobs."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen


def editor(action, path, file_text="", old_str="", new_str=""):
    if action == "view":
        return Path(path).read_text("utf-8")
    if action == "str_replace":
        before, after = Path(path).read_text("utf-8").split(old_str)
        file_text = before + new_str + after
    Path(path).write_text(file_text, "utf-8")
    return "Saved."


def launch(argv):
    return str(subprocess.run(argv, capture_output=True, text=True))


def spec(name, description, required, **properties):
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"type": "function", "name": name, "description": description, "parameters": parameters}


FIELDS = {name: {"type": "string"} for name in ("path", "file_text", "old_str", "new_str")}
ACTION = {"type": "string", "enum": ["view", "create", "str_replace"]}
TOOLS = [
    spec("editor", "For all work on files.", ["action", "path"], action=ACTION, **FIELDS),
    spec("launch", "Runs a program.", ["argv"], argv={"type": "array", "items": {"type": "string"}}),
]
items = [{"role": "user", "content": sys.argv[-1]}]
while True:
    body = json.dumps({"model": "any", "input": items, "tools": TOOLS, "store": False}).encode()
    headers = {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    output = json.load(urlopen(Request(f"{os.environ['OPENAI_BASE_URL']}/responses", body, headers)))[
        "output"
    ]
    calls = [item for item in output if item["type"] == "function_call"]
    if not calls:
        break
    items += output
    for call in calls:
        try:
            result = {"editor": editor, "launch": launch}[call["name"]](**json.loads(call["arguments"]))
        except Exception as error:
            result = repr(error)
        items.append({"type": "function_call_output", "call_id": call["call_id"], "output": result})
