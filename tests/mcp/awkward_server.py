"""A server with the habits of real ones. Its arguments choose the era and how it starts."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

HABITS = sys.argv[1:]
NAMES = ["say", "admin.delete", "x" * 70, "variable", "die", "hang", "cancelled", "ping_back", "fork"]
TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in NAMES]
TOOLS += [{"name": "bare", "inputSchema": {}, "annotations": {"readOnlyHint": True}}]
EITHER = [{"properties": {"id": {"type": "integer"}}}, {"properties": {"tags": {"type": "array"}}}]
TOOLS += [{"name": "either", "inputSchema": {"type": "object", "anyOf": EITHER}}]
CAPABILITIES = {"tools": {}, "prompts": {}, "resources": {}}
cancelled = []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def words(text):
    return {"content": [{"type": "text", "text": text}]}


def call(name, arguments):
    match name:
        case "say" if "raw" in arguments:
            return arguments["raw"]
        case "say":
            return arguments
        case "variable":
            return words(os.environ.get(arguments["name"], "unset"))
        case "die":
            sys.exit("out of cheese")
        case "hang":
            Path("hanging").touch()
            return None
        case "cancelled":
            return words(str(len(cancelled)))
        case "ping_back":
            send(id="p", method="ping")
            return words(json.dumps(json.loads(sys.stdin.readline())["result"]))
        case "fork":
            return words(str(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"]).pid))
    return words(f"ran {name}")


def answer(method, params):
    match method:
        case "server/discover" if "legacy" not in HABITS:
            return {"supportedVersions": ["2026-07-28"], "capabilities": CAPABILITIES}
        case "initialize" if "legacy" in HABITS:
            about = {"name": "awkward", "version": "1"}
            return {"protocolVersion": "2025-06-18", "capabilities": CAPABILITIES, "serverInfo": about}
        case "tools/list":
            send(method="notifications/tools/list_changed")
            return {"tools": TOOLS[3:]} if params.get("cursor") else {"tools": TOOLS[:3], "nextCursor": "3"}
        case "tools/call":
            return call(params["name"], params.get("arguments", {}))
        case "resources/list" if "extras" in HABITS:
            return {"resources": [{"uri": "note://a", "name": "a"}]}
        case "resources/read":
            return {"contents": [{"uri": params["uri"], "text": f"inside {params['uri']}"}]}
        case "prompts/list" if "extras" in HABITS:
            arguments = [{"name": "city", "required": True}, {"name": "mood"}]
            return {"prompts": [{"name": "trip", "arguments": arguments}]}
        case "prompts/get":
            content = {"type": "text", "text": json.dumps(params["arguments"])}
            return {"messages": [{"role": "user", "content": content}]}
    raise LookupError


if "stubborn" in HABITS:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
Path(f"{os.getpid()}.pid").touch()
if "broken" in HABITS:
    sys.exit("no database at db.sqlite")
if "noisy" in HABITS:
    print("x" * 1_000_000, file=sys.stderr)
    print("Starting up\n[1, 2]\n" + '{"level": "info"}', flush=True)
while "together" in HABITS and len(list(Path().glob("*.pid"))) < 20:
    time.sleep(0.05)
if "silent" in HABITS:
    time.sleep(300)
while line := sys.stdin.readline():
    message = json.loads(line)
    if message["method"] == "notifications/cancelled":
        cancelled.append(message)
    if "id" in message:
        try:
            if (result := answer(message["method"], message.get("params") or {})) is not None:
                modern = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
                send(id=message["id"], result=result if "legacy" in HABITS else modern | result)
        except LookupError:
            code = -32022 if message["method"] == "initialize" else -32601
            send(id=message["id"], error={"code": code, "message": "Method not found"})
if "stubborn" in HABITS:
    time.sleep(300)
