"""Chapter 11's exercise and stretch task, with their checks. It holds the stretch task's answer."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from course.exercises.task import Dice, Task, expect, expect_in, require
from minicoder.mcp.connection import HANDSHAKE, META, NO_SUCH_METHOD, Connection, Refused
from minicoder.messages import Json
from minicoder.tool import Arguments, Result, Tool, define

EXERCISE = Task(
    "Speak JSON-RPC",
    "minicoder/mcp/connection.py",
    ("Connection.request", "Connection.listen"),
    "Write `request`, which asks the server something, and `listen`, which reads the server's lines until "
    "they end and runs as the task `self.listening`. `self.send(**fields)` writes one message, and "
    "`self.waiting` is there for a future under each open request's id.",
    (
        "`request` never reads. It leaves an `asyncio.Future` in `self.waiting`, and `listen` sets its "
        "result.",
        "A message with a `method` is the server asking, whatever its id. Rule that out before you look the "
        "id up.",
        "`await asyncio.wait({answer, self.listening}, return_when=asyncio.FIRST_COMPLETED)` wakes for an "
        "answer or a dead server. Catch `CancelledError` around it, and raise that again.",
    ),
)

STRETCH = Task(
    "Pin a server's tools",
    "stretch.py",
    ("pinned",),
    "A server that you trusted in May can put new orders in a tool's description in June. Write "
    "`pinned(tools, path, warn)`, which returns only the tools that are as they were when first seen.",
    (
        "Keep a JSON object in the file, from each tool's name to its `spec()`.",
        "`pins.setdefault(tool.name, tool.spec())` pins a new tool, and gives back the pin of a known one.",
        "Never replace or remove a pin, or a server need only change twice, or leave a tool out once.",
    ),
)


def pinned(tools: Sequence[Tool], path: Path, warn: Callable[[str], None]) -> list[Tool]:
    pins = json.loads(path.read_bytes()) if path.exists() else {}
    kept = []
    for tool in tools:
        if pins.setdefault(tool.name, tool.spec()) == tool.spec():
            kept.append(tool)
        else:
            warn(f"Left out {tool.name}, which has changed. To accept that, remove it from {path}.")
    path.write_text(json.dumps(pins, indent=2), "utf-8")
    return kept


async def settle() -> None:
    """Let every task get as far as it can. No clock is involved, so a slow machine changes nothing."""
    for _ in range(30):
        await asyncio.sleep(0)


class Server:
    """The far end of both pipes, played by hand."""

    def __init__(self) -> None:
        self.heard: list[Json] = []
        self.stdout = asyncio.StreamReader()
        self.connection = Connection(cast(asyncio.StreamWriter, self), self.stdout)

    def is_closing(self) -> bool:
        return False

    def write(self, line: bytes) -> None:
        self.heard.append(json.loads(line))

    async def asked(self, method: str, params: Json | None = None) -> tuple[asyncio.Task[Json], object]:
        count, request = len(self.heard), asyncio.create_task(self.connection.request(method, params or {}))
        await settle()
        if request.done():
            require(False, f"`request` returned {request.result()} before the server had answered.")
        expect("Messages sent for one request", len(self.heard) - count, 1)
        return request, self.heard[-1].get("id")

    async def says(self, line: bytes = b"", **fields: object) -> None:
        self.stdout.feed_data((line or json.dumps({"jsonrpc": "2.0", **fields}).encode()) + b"\n")
        await settle()
        if self.connection.listening.done():
            self.connection.listening.result()  # if it raised, that is the better thing to hear
            require(False, f"`listen` stopped listening after {line or fields!r}.")


def outcome(request: asyncio.Task[Json]) -> object:
    if not request.done():
        return "still waiting"
    error = request.exception()
    return error if isinstance(error, Refused | ConnectionError) else request.result()


@EXERCISE.rule
async def asks(dice: Dice) -> None:
    """`request` sends `id=next(self.ids)`, the `method` and the `params`. While `self.version` is
    `STATELESS`, and only then, the params also hold `META` under "_meta"."""
    server, method, params = Server(), dice.word(), {dice.word(): dice.word()}
    await server.asked(method, dict(params))
    server.connection.version = HANDSHAKE
    await server.asked(method, dict(params))
    sent = [(message.get("method"), message.get("params")) for message in server.heard]
    expect("The method and params sent", sent, [(method, {**params, "_meta": META}), (method, params)])


@EXERCISE.rule
async def matches(dice: Dice) -> None:
    """It returns the "result" of the message with the same id. Answers may come in any order."""
    server, results = Server(), [{"word": word} for word in dice.words(3)]
    requests = [await server.asked("tools/list") for _ in results]
    for number in dice.choice([(2, 0, 1), (1, 2, 0), (2, 1, 0)]):
        await server.says(id=requests[number][1], result=results[number])
    expect("What three requests got, answered out of order", [outcome(each) for each, _ in requests], results)


@EXERCISE.rule
async def refused(dice: Dice) -> None:
    """For an answer with an "error" instead, it raises `Refused` with that error's "code" and "message"."""
    server, code, why = Server(), -dice.randint(32000, 32099), dice.word()
    request, id = await server.asked("tools/list")
    await server.says(id=id, error={"code": code, "message": why})
    error = outcome(request)
    require(isinstance(error, Refused), f"It should raise Refused, but the outcome is {error!r}.")
    expect("Its code and message", (cast(Refused, error).code, str(error)), (code, why))


@EXERCISE.rule
async def puts_up_with_noise(dice: Dice) -> None:
    """`listen` passes over what is not a JSON object, a message with no id, and an answer nobody awaits."""
    server = Server()
    request, id = await server.asked("tools/list")
    for line in (f"Starting {dice.word()}...".encode(), b"42"):
        await server.says(line)
    await server.says(method="notifications/progress")
    await server.says(id=999, result={})
    await server.says(id=id, result={"word": "late"})
    expect("What the request got", outcome(request), {"word": "late"})
    expect("Messages sent in all", len(server.heard), 1)


@EXERCISE.rule
async def is_asked(dice: Dice) -> None:
    """A message with an id and a method is the server asking. Answer "ping" with `result={}`, and all else
    with an `error` whose "code" is `NO_SUCH_METHOD`."""
    server = Server()
    request, id = await server.asked("tools/list")
    await server.says(id=id, method="ping")
    expect("Our request, after a ping that happens to share its id", outcome(request), "still waiting")
    expect("The answer to the ping", server.heard[-1], {"jsonrpc": "2.0", "id": id, "result": {}})
    await server.says(id="theirs", method=dice.word())
    answer = server.heard[-1].get("id"), server.heard[-1].get("error", {}).get("code")
    expect("The id and error code for an unknown method", answer, ("theirs", NO_SUCH_METHOD))


@EXERCISE.rule
async def ends(dice: Dice) -> None:
    """If the lines end before the answer comes, `request` raises `ConnectionError`. If a "tools/call" is
    cancelled, it first sends the method "notifications/cancelled", with `params={"requestId": id}`."""
    server = Server()
    request, id = await server.asked("tools/call")
    request.cancel()
    await settle()
    notice = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}
    expect("The last message, after a cancellation", server.heard[-1], notice)
    require(request.cancelled(), "The cancellation was swallowed. Raise it again.")
    request, _ = await server.asked(dice.word())
    server.stdout.feed_eof()
    await settle()
    seen = outcome(request)
    require(isinstance(seen, ConnectionError), f"The server has died, and the request's outcome is: {seen}")


def some_tools(dice: Dice) -> list[Tool]:
    class Nothing(Arguments):
        pass

    async def run(args: Nothing) -> Result:
        return Result("")

    return [replace(define(Nothing, run), name=name, description=dice.word()) for name in dice.words(3)]


def expect_kept(when: str, offered: list[Tool], kept: list[Tool], path: str = "pins.json") -> None:
    warnings: list[str] = []
    names = [tool.name for tool in pinned(offered, Path(path), warnings.append)]
    expect(f"The tools kept {when}", names, [tool.name for tool in kept])
    expect("The number of warnings", len(warnings), len(offered) - len(kept))
    expect_in("The warnings", " ".join(warnings), *(tool.name for tool in offered if tool not in kept))


@STRETCH.rule
def pins(dice: Dice) -> None:
    """A tool with a new name is kept, and its `spec()` is remembered in the file `path`, which may not exist
    yet."""
    tools = some_tools(dice)
    expect_kept("the first time", tools[:2], tools[:2])
    expect_kept("when one is added", tools, tools)
    require(Path("pins.json").exists(), "Nothing was saved, so a restart would forget the pins.")


@STRETCH.rule
def drops(dice: Dice) -> None:
    """One whose description or schema differs is left out, with one warning that names it."""
    same, worded, shaped = tools = some_tools(dice)
    expect_kept("the first time", tools, tools)
    changed = [same, replace(worded, description=dice.word()), replace(shaped, schema={dice.word(): {}})]
    expect_kept("after two have changed", changed, [same])
    expect_kept("under another file of pins", changed, changed, "other.json")


@STRETCH.rule
def lasts(dice: Dice) -> None:
    """A pin lasts, however often the change is offered, and even if the tool is missing for a while."""
    tool = some_tools(dice)[0]
    changed = replace(tool, description=dice.word())
    expect_kept("the first time", [tool], [tool])
    for offered in ([changed], [changed], [], [changed]):
        expect_kept("when a changed tool is offered again", offered, [])
    expect_kept("once it is as it was", [tool], [tool])
