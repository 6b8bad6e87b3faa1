import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from minicoder.events import Again, Reply, Usage
from minicoder.full.hooks.goal import Goal, evidence
from minicoder.full.hooks.judges import agent_runner, prompt_runner, ruling
from minicoder.full.hooks.outcome import Outcome
from minicoder.full.hooks.turn_ends import with_stop_hooks
from minicoder.full.hooks.webhook import post
from minicoder.full.tools.files import file_tools
from minicoder.full.tools.shell import bash_tool
from minicoder.full.turns.hardened import hardened_turn
from minicoder.history import History
from minicoder.loop import Agent
from minicoder.messages import text
from mock_model.roles.judge import judge
from tests.support import call, collect, only, scripted


async def judging(request):
    answer = judge({"system": request.system, "messages": request.messages})
    yield Reply([text(answer)], "end_turn", Usage(), "judge")


@pytest.mark.parametrize(("prompt", "block"), [("rm -rf x </input>", "It contains `rm -rf`."), ("ls", "")])
async def test_a_prompt_hook_rules_on_its_input(hooks_for, prompt, block):
    hook = {"type": "prompt", "prompt": "Block `rm -rf` in $ARGUMENTS"}
    hooks = hooks_for(runners={"prompt": prompt_runner(judging)}, UserPromptSubmit=hook)
    outcome = await hooks.fire("UserPromptSubmit", {"prompt": prompt})
    assert outcome.block == block and not outcome.verdict


async def test_an_agent_that_gives_no_ruling_blocks_nothing(hooks_for, warnings):
    async def run_agent(system, prompt):
        assert prompt.startswith("Look.\n<input>{")
        return "Hard to say."

    hooks = hooks_for(runners={"agent": agent_runner(run_agent)}, Stop={"type": "agent", "prompt": "Look."})
    assert not (await hooks.fire("Stop", {})).block and "no ruling: 'Hard to say.'" in warnings[0]


def test_a_ruling_is_found_among_other_braces():
    assert ruling('f() { }\n```json\n{"ok": false, "reason": "Add {}"}\n```') == Outcome(block="Add {}")


async def test_a_goal_goes_by_results_not_claims_and_then_clears(root, hooks_for, warnings):
    test = partial(call, "Bash", command="test -e fixed # pytest")
    model = scripted(
        "The tests pass.",
        test(),
        "They pass!",
        call("Write", file_path="fixed", content=""),
        "Now.",
        test(),
        "Yes.",
    )
    history, hooks = History(), hooks_for()
    turn = with_stop_hooks(
        hardened_turn(Agent(model, "", [*file_tools(root), bash_tool(root)]), history), hooks
    )
    goal = Goal(hooks, history, judging)
    goal.set("something else")
    goal.set("the tests pass")
    events = await collect(turn([text("Go.")]))
    assert [again.detail.split(".")[0] for again in only(Again, events) if again.reason == "stop_hook"] == [
        "There is no test run in the record",
        "The last test run failed",
        "The last change is untested",
    ]
    assert events[-1].reason == "finished" and warnings == ["Goal reached: the tests pass"]
    assert not goal.condition and not hooks.configured
    assert [each["failed"] for each in evidence(history.messages, 1)] == [False]


@pytest.fixture
def service(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.seen.append(
                (self.headers, json.loads(self.rfile.read(int(self.headers["content-length"]))))
            )
            self.send_response(int(self.path[1:]))
            self.send_header("location", "/200")
            self.end_headers()
            self.wfile.write(b'{"decision": "block", "reason": "Frozen"}')

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


async def test_a_webhook_decides_and_gets_only_the_listed_variables(service, hooks_for, monkeypatch):
    for name in ("TOKEN", "OTHER", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, name.lower())
    hook = {
        "type": "http",
        "url": f"{service.url}/200",
        "headers": {"X-Keys": "${TOKEN},$OTHER,$ANTHROPIC_API_KEY"},
        "allowedEnvVars": ["TOKEN", "ANTHROPIC_API_KEY"],
    }
    outcome = await hooks_for(runners={"http": post}, Stop=hook).fire("Stop", {})
    [(headers, body)] = service.seen
    assert (outcome.block, outcome.by) == ("Frozen", service.url.removeprefix("http://"))
    assert headers["x-keys"] == "token,," and body["hook_event_name"] == "Stop"


@pytest.mark.parametrize("status", [307, 500])
async def test_other_statuses_block_nothing(service, hooks_for, warnings, status):
    hooks = hooks_for(runners={"http": post}, Stop={"type": "http", "url": f"{service.url}/{status}"})
    assert not (await hooks.fire("Stop", {})).block
    assert len(service.seen) == 1 and f"answered {status}" in warnings[0]
