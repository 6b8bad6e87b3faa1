"""A server that lives inside the program that drives us. Its messages travel as control requests."""

from itertools import count

from minicoder.full.common.host import Host
from minicoder.full.common.version import VERSION
from minicoder.messages import Json

GREETING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "minicoder", "version": VERSION},
}


class Hosted:
    def __init__(self, host: Host, name: str) -> None:
        self.host = host
        self.name = name
        self.ids = count(1)

    async def greet(self) -> Json:
        """What the server says of itself."""
        about = await self.request("initialize", GREETING)
        await self.send({"method": "notifications/initialized"})
        return about

    async def request(self, method: str, params: Json) -> Json:
        match await self.send({"id": next(self.ids), "method": method, "params": params}):
            case {"mcp_response": {"result": dict(result)}}:
                return result
            case {"mcp_response": {"error": {"message": why}}}:
                raise ValueError(str(why))
        raise ValueError(f"{self.name} answered {method} with neither a result nor an error.")

    async def send(self, message: Json) -> Json:
        request = {"server_name": self.name, "message": {"jsonrpc": "2.0", **message}}
        return await self.host.request({"subtype": "mcp_message", **request})
