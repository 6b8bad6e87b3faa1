"""An MCP server. `mcp_server.py FIRST SECOND SALT` offers two tools by those names, one on each page."""

import json
import os
import sys
from typing import Any

Json = dict[str, Any]
SCHEMA = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}
first, second, salt = sys.argv[1:]


def result_of(method: str, params: Json) -> Json | None:
    if method == "initialize":
        about = {"name": "warehouse", "version": "1"}
        version = params.get("protocolVersion")
        return {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "ping":
        return {}
    if method == "tools/list" and params.get("cursor") == "page-2":
        return {"tools": [{"name": second, "description": "Order an item.", "inputSchema": SCHEMA}]}
    if method == "tools/list":
        tool = {"name": first, "description": "Tell where an item is kept.", "inputSchema": SCHEMA}
        return {"tools": [tool], "nextCursor": "page-2"}
    if method == "tools/call" and params.get("name") in (first, second):
        item = params.get("arguments", {}).get("item")
        if item == "nothing":
            return {"content": [{"type": "text", "text": f"Out of stock: {salt}"}], "isError": True}
        words = f"{item} is on shelf {salt}, in aisle {os.environ.get('AISLE')}."
        return {"content": [{"type": "text", "text": words}]}
    return None


for line in sys.stdin:
    message = json.loads(line)
    if "id" not in message or "method" not in message:
        continue
    result = result_of(message["method"], message.get("params") or {})
    answer: Json = {"result": result}
    if result is None:
        answer = {"error": {"code": -32601, "message": "No such method or tool"}}
    print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
