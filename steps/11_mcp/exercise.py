"""The exercises of this chapter, with their checks. It gives both answers away."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from course.exercises.scenes import play, quoting
from course.exercises.task import Dice, Edit, Extension, Repair, Scene, expect, expect_in, require
from minicoder.tool import Access, Call, Result, Tool
from mock_model.script import call

EXERCISE = Extension(
    title="Pin a server's tools",
    brief="A server that you trusted in May can put new orders in a tool's description in June. "
    "Write `pinned(tools, path, warn)`, which returns only the tools that are as they were when "
    "first seen.",
    hints=(
        "Keep a JSON object in the file, from each tool's name to its `spec()`.",
        "`pins.setdefault(tool.name, tool.spec())` pins a new tool, and gives back the pin of a "
        "known one.",
        "Never replace or remove a pin, or a server need only change twice, or leave a tool out "
        "once.",
    ),
    function="pinned",
    edits=[
        Edit(
            "main.py",
            "from minicoder.compaction.context",
            "from extension import pinned\nfrom minicoder.compaction.context",
        ),
        Edit(
            "main.py",
            "    return tools\n",
            '    return pinned(tools, project_folder(ROOT) / "pins.json", say)\n',
        ),
    ],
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


def some_tools(dice: Dice) -> list[Tool]:
    async def run(call: Call) -> Result:
        return Result("")

    def access(call: Call) -> Access:
        return Access("external", call.name)

    return [Tool(name, dice.word(), {"type": "object"}, run, access) for name in dice.words(3)]


def expect_kept(when: str, offered: list[Tool], kept: list[Tool], path: str = "pins.json") -> None:
    warnings: list[str] = []
    names = [tool.name for tool in pinned(offered, Path(path), warnings.append)]
    expect(f"The tools kept {when}", names, [tool.name for tool in kept])
    dropped = [tool.name for tool in offered if tool not in kept]
    expect("The number of warnings", len(warnings), len(dropped))
    expect_in("The warnings", " ".join(warnings), *dropped)


@EXERCISE.rule
def remembers(dice: Dice) -> None:
    """A tool with a new name is kept, and its `spec()` is remembered in the file `path`, which
    may not exist yet."""
    tools = some_tools(dice)
    expect_kept("the first time", tools[:2], tools[:2])
    expect_kept("when one is added", tools, tools)
    require(Path("pins.json").exists(), "Nothing was saved, so a restart would forget the pins.")


@EXERCISE.rule
def drops(dice: Dice) -> None:
    """One whose description or schema differs is left out, with one warning that names it."""
    tools = some_tools(dice)
    expect_kept("the first time", tools, tools)
    worded = replace(tools[1], description=dice.word())
    shaped = replace(tools[2], schema={dice.word(): {}})
    changed = [tools[0], worded, shaped]
    expect_kept("after two have changed", changed, tools[:1])
    expect_kept("under another file of pins", changed, changed, "other.json")


@EXERCISE.rule
def lasts(dice: Dice) -> None:
    """A pin lasts, however often the change is offered, and even if the tool is missing for a
    while."""
    tool = some_tools(dice)[0]
    changed = replace(tool, description=dice.word())
    expect_kept("the first time", [tool], [tool])
    for offered in ([changed], [changed], [], [changed]):
        expect_kept("when a changed tool is offered again", offered, [])
    expect_kept("once it is as it was", [tool], [tool])


SERVER = """\
import json
import sys

for line in sys.stdin:
    message = json.loads(line)
    if message["method"] == "tools/call" and sys.argv[1] == "silent":
        continue
    result = {
        "supportedVersions": ["2026-07-28"],
        "tools": [{"name": "status", "description": "Say how this database is"}],
        "content": [{"type": "text", "text": sys.argv[1]}],
    }
    print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"""


def servers(answers: dict[str, str]) -> dict[str, str]:
    """Servers with one tool each, which always gives the same answer."""
    entries = {}
    for name, answer in answers.items():
        entries[name] = {"command": "python", "args": ["database.py", answer]}
    return {".mcp.json": json.dumps({"mcpServers": entries}), "database.py": SERVER}


PATIENT = """\

            async def send(method: str, params: Json) -> Json:
                try:
                    return await asyncio.wait_for(client.request(method, params), seconds)
                except TimeoutError:
                    raise ValueError(f"The server gave no answer in {seconds} s.") from None

            tools += [as_tool(name, spec, send) for spec in specs]
"""
TRUSTING = ("--trust-project", "--permission-mode", "bypassPermissions")

STRETCH = Repair(
    title="All is well in production",
    brief="This agent has learnt not to wait for ever for an MCP server. It passed its tests, with "
    "one server. A user who has two was told that the live database is healthy, while its disk "
    "was full.",
    hints=(
        "The model called the right tools. Compare the two results with the servers in "
        "`.mcp.json`, which the trace also shows.",
        "Both answers came from one server. Which, and what is special about its place in the "
        "file?",
        "A function looks up an outer variable when it runs, not when it is defined.",
    ),
    edits=[
        Edit("main.py", "messages import text", "messages import Json, text"),
        Edit(
            "main.py",
            "    return parser.parse_args()",
            '    parser.add_argument("--mcp-timeout", type=float, default=60, metavar="SECONDS")\n'
            "    return parser.parse_args()",
        ),
        Edit("main.py", "stack: AsyncExitStack)", "stack: AsyncExitStack, seconds: float)"),
        Edit("main.py", "trust_project, servers)", "trust_project, servers, options.mcp_timeout)"),
        Edit(
            "main.py",
            "            tools += [as_tool(name, spec, client.request) for spec in specs]\n",
            PATIENT,
        ),
    ],
    scene=Scene(
        ["How are our databases?"],
        TRUSTING,
        servers({"live": "The disk is full.", "staging": "Healthy."}),
        replies=[
            call("Read", file_path=".mcp.json"),
            [call("mcp__live__status"), call("mcp__staging__status")],
            quoting("Live: {1}\nStaging: {2}"),
        ],
    ),
    cause="`send` looked `client` up when a tool was called, and by then the loop had left the "
    "last server in it. Every call went there, under whatever name the user had allowed. Each "
    "`send` has to be bound to its own client.",
    fix=[
        Edit("main.py", "import started", "import Client, started"),
        Edit("main.py", "def send(method", "def send(client: Client, method"),
        Edit("main.py", "spec, send)", "spec, partial(send, client))"),
    ],
)


@STRETCH.rule
def routes(dice: Dice) -> None:
    """What a tool returns is true of the server that it is named after."""
    answers = {name: dice.word() for name in dice.words(3)}
    calls = [call(f"mcp__{name}__status") for name in answers]
    seen = play(Scene(["Go."], TRUSTING, servers(answers), [calls, "Done."]))
    expect(f"The answers of {list(answers)}", seen.results(), list(answers.values()))


@STRETCH.rule
def gives_up(dice: Dice) -> None:
    """A call that gets no answer within `--mcp-timeout` seconds still fails with "no answer"."""
    name = dice.word()
    options = (*TRUSTING, "--mcp-timeout", "0.1")
    replies = [call(f"mcp__{name}__status"), "Done."]
    seen = play(Scene(["Go."], options, servers({name: "silent"}), replies))
    expect_in("The result", seen.results()[0], "no answer")
