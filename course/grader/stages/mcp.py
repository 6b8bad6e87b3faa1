"""Stage 11: tools from a server that the agent has never met."""

import json

from course.grader.checks import Breakdown, Check, expect, expect_in
from course.grader.exam import Exam
from course.grader.programs import command_for
from mock_model.backend import Json
from mock_model.script import call

TOOL_SECTION = "a-tool-like-any-other"
LISTS = Check("lists", "A server's tools are offered, though another fails to start.", "starting-the-servers")
PAGES = Check("pages", "So are the tools on the second page of its list.", TOOL_SECTION)
CALLS = Check("calls", "A call reaches the server, and its answer reaches the model.", "the-client")
ENV = Check("env", "The server gets the variables in its `env`.", "the-client")
ERRORS = Check("errors", "A tool's error is a result like any other.", TOOL_SECTION)
CHECKS = [LISTS, PAGES, CALLS, ENV, ERRORS]


def examine(exam: Exam) -> None:
    server, first, second, shelf, aisle = (exam.word() for _ in range(5))
    program, *arguments = command_for("mcp_server.py", first, second, shelf)
    servers = {
        "broken": {"command": program, "args": ["-I", "-S", "-c", "raise SystemExit(1)"]},
        server: {"command": program, "args": arguments, "env": {"AISLE": aisle}},
    }
    exam.write(".mcp.json", json.dumps({"mcpServers": servers}))
    exam.settings({"permissions": {"allow": [f"mcp__{server}"]}})

    with exam.checking(LISTS):
        exam.start_offering("--trust-project")
        tool = offered(exam, first)
        if tool is None:
            names = ", ".join(each["name"] for each in exam.tools.offered)
            raise Breakdown(f"No tool's name holds {first}, from .mcp.json's server. It offers {names}.")
        expect("item" in (tool["input_schema"].get("properties") or {}), "The tool has lost its schema.")

    with exam.checking(PAGES):
        expect(offered(exam, second), "The list had a `nextCursor`, and the tool after it is missing.")

    with exam.checking(CALLS):
        item = exam.word()
        [result] = exam.call(call(tool["name"], item=item))
        expect_in(f"{item} is on shelf {shelf}", result)

    with exam.checking(ENV):
        [result] = exam.call(call(tool["name"], item=exam.word()))
        expect_in(f"in aisle {aisle}", result)

    with exam.checking(ERRORS):
        [result] = exam.call(call(tool["name"], item="nothing"))
        expect_in(f"Out of stock: {shelf}", result)


def offered(exam: Exam, name: str) -> Json | None:
    for tool in exam.tools.offered:
        if name in tool["name"]:
            return tool
    return None
