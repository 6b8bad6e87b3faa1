"""A whole MCP server: one tool, both eras of the protocol, and nothing but the standard library."""

import json
import sys
from typing import Any

Json = dict[str, Any]

STATELESS, HANDSHAKE = "2026-07-28", "2025-11-25"
SAMPLE_RATES = {"EUR": 1.0, "USD": 1.10, "GBP": 0.85, "CHF": 0.95, "JPY": 160.0}  # for one euro
CURRENCY = {"type": "string", "enum": list(SAMPLE_RATES)}
CONVERT = {
    "name": "convert",
    "description": "Convert an amount of money from one currency to another",
    "inputSchema": {
        "type": "object",
        "properties": {"amount": {"type": "number"}, "source": CURRENCY, "target": CURRENCY},
        "required": ["amount", "source", "target"],
    },
}
CAPABILITIES: Json = {"tools": {}}
NO_CACHE = {"ttlMs": 0, "cacheScope": "public"}


def convert(amount: float, source: str, target: str) -> str:
    converted = amount / SAMPLE_RATES[source] * SAMPLE_RATES[target]
    return f"{amount:.2f} {source} is {converted:.2f} {target} at the sample rates."


def call(arguments: Json) -> Json:
    try:
        return {"content": [{"type": "text", "text": convert(**arguments)}]}
    except (KeyError, TypeError, OverflowError):  # a result, for the model: not a protocol error
        advice = f"Give a number as amount, and source and target from {', '.join(SAMPLE_RATES)}."
        return {"content": [{"type": "text", "text": advice}], "isError": True}


def answer(method: str, params: Json) -> Json:
    version = params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion", STATELESS)
    if version != STATELESS:
        versions = {"supported": [STATELESS, HANDSHAKE], "requested": version}
        return {
            "error": {"code": -32022, "message": "Unsupported protocol version", "data": versions}
        }
    match method:
        case "server/discover":  # how a stateless client begins
            result = {"supportedVersions": [STATELESS], "capabilities": CAPABILITIES, **NO_CACHE}
        case "initialize":  # how an older client begins
            about = {"name": "rates", "version": "1"}
            result = {
                "protocolVersion": HANDSHAKE,
                "capabilities": CAPABILITIES,
                "serverInfo": about,
            }
        case "ping":
            return {"result": {}}
        case "tools/list":
            result = {"tools": [CONVERT], **NO_CACHE}
        case "tools/call" if params.get("name") == "convert":
            result = call(params.get("arguments", {}))
        case "tools/call":
            return {"error": {"code": -32602, "message": f"No such tool: {params.get('name')}"}}
        case _:
            return {"error": {"code": -32601, "message": f"No such method: {method}"}}
    return {"result": {"resultType": "complete", **result}}


def main() -> None:
    for line in sys.stdin.buffer:  # the client ends us by closing stdin
        try:
            message = json.loads(line)
            if "id" not in message:  # a notification needs no answer
                continue
            reply = {"id": message["id"], **answer(message["method"], message.get("params") or {})}
        except (ValueError, KeyError, TypeError, AttributeError):
            reply = {"id": None, "error": {"code": -32600, "message": "Not a JSON-RPC request"}}
        print(json.dumps({"jsonrpc": "2.0", **reply}), flush=True)


if __name__ == "__main__":
    main()
