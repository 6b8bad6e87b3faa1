"""A question that only a separate program can answer."""

import json

from course.chapters import chapter
from course.demo import Demo, Outcome, Run

SERVERS = {"mcpServers": {"rates": {"command": "python", "args": ["rates_server.py"]}}}
OPTIONS = (("--trust-project",), ("--allowedTools", "mcp__rates"))


def check(outcome: Outcome) -> dict[str, bool]:
    worked = outcome.called("mcp__rates__convert") and outcome.sent("22.00 USD")
    return {"The server's tool was called, and the answer has its figure": worked and "22" in outcome.answer}


DEMO = Demo(
    (Run("Convert 20 EUR to USD.", options=OPTIONS),),
    check,
    files={
        ".mcp.json": json.dumps(SERVERS, indent=2),
        "rates_server.py": (chapter(11).folder / "server.py").read_text("utf-8"),
    },
)
