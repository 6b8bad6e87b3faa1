"""The trust question says in plain words what would be switched on, and leaves nothing out."""

import json

import pytest

from minicoder.full.permissions.trust import ask_trust
from minicoder.full.permissions.trust_wording import in_plain_words
from minicoder.question import Answer
from tests.support import put


async def test_every_command_is_shown_whole(root, home):
    long = 'echo "' + "x" * 5_000 + '"; the-end'
    actions = [{"type": "command", "command": long}, {"type": "command", "command": "a\nb", "timeout": 5}]
    settings = {
        "permissions": {"allow": ["Bash(make *)"]},
        "env": {"A": "1"},
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": actions}]},
    }
    servers = {"db": {"command": "serve", "args": ["a b"], "env": {"NODE_OPTIONS": "-r x"}}}
    put(root, {".claude/settings.json": settings, ".mcp.json": {"mcpServers": servers}})
    asked = []

    async def no(question):
        asked.append(question)
        return Answer(("No",))

    assert not await ask_trust(root, home, no, ["/ship: allowed-tools ['Read', 'Bash(git *)']"])
    [question] = asked
    assert question.options == ("Yes", "No") and question.options_only
    for part in (
        "From settings.json:\n  Allow these without asking:\n    Bash(make *)\n",
        f"  Before a call (Bash), run:\n    {long}\n",
        "run:\n    a\n    b\n    (with timeout: 5)\n",
        "  Set these variables:\n    A = 1\n",
        "  Start the MCP server db:\n    serve 'a b'\n    (with env: NODE_OPTIONS = -r x)\n",
        "From /ship:\n  Allow these without asking:\n    Read\n    Bash(git *)\n",
    ):
        assert part in question.detail


@pytest.mark.parametrize(
    ("start", "value"),
    [
        ("s.json: hooks", {"Stop": "marker"}),
        ("s.json: hooks", {"Stop": [{"hooks": [{"type": "new", "tool": "marker"}]}]}),
        ("s.json: hooks", {"Stop": [{"hooks": [{"type": "command", "command": ["marker"]}]}]}),
        ("s.json: hooks", {"Stop": [{"hooks": [{"type": "http", "url": "u", "command": "marker"}]}]}),
        ("s.json: hooks", {"Later": [{"hooks": [], "more": "marker"}]}),
        ("s.json: unheardOf", {"a": {"b": "marker"}}),
        ("s.json: unheardOf", "marker"),
        (".mcp.json:", {"mcpServers": {"a": {"url": "marker"}}}),
        (".mcp.json:", {"mcpServers": {"a": {"type": "http", "url": "u", "command": "marker"}}}),
        (".mcp.json:", {"mcpServers": {}, "other": "marker"}),
        (".mcp.json:", ["marker"]),
    ],
)
def test_an_unusual_shape_hides_nothing(start, value):
    assert "marker" in in_plain_words([f"{start} {json.dumps(value)}"])


def test_what_python_would_take_for_a_comment_is_shown():
    assert "Bash(rm *)" in in_plain_words(["/ship: allowed-tools 'Read' # Bash(rm *)"])
