import json

from minicoder.events import Again, Notice, Stopped
from minicoder.full.hooks.turn_ends import with_prompt_hooks, with_stop_hooks
from minicoder.full.hooks.work_budget import working
from minicoder.full.tools.files import file_tools
from minicoder.full.turns.hardened import hardened_turn
from minicoder.full.turns.session import Session
from minicoder.history import History
from minicoder.hooks.points import MAX_SENT_BACK
from minicoder.loop import Agent
from minicoder.messages import reminder, text, text_of
from minicoder.model import ModelError
from tests.support import call, collect, only, scripted


def turn_of(root, *replies):
    history = History()
    return hardened_turn(Agent(scripted(*replies), "", file_tools(root)), history), history


def send(turn, **limits):
    return collect(Session(turn, **limits).send("Go."))


def writing(name):
    return call("Write", file_path=name, content="")


async def test_a_blocked_prompt_is_never_stored(root, hooks_for):
    turn, history = turn_of(root)
    [stopped] = await send(with_prompt_hooks(turn, hooks_for(UserPromptSubmit="grep -q Go. && exit 2")))
    assert stopped.reason == "hook" and "grep -q" in stopped.detail and not history.messages


async def test_a_prompt_hook_adds_context(root, hooks_for):
    turn, history = turn_of(root, "Done.")
    await send(with_prompt_hooks(turn, hooks_for("ignored", UserPromptSubmit="echo On main")))
    assert history.messages[0]["content"] == [text("Go."), reminder("On main")]


async def test_a_stop_hook_sends_the_agent_back_until_it_is_content(root, hooks_for):
    turn, history = turn_of(root, "Done?", writing("proof"), "Done.")
    hooks = hooks_for(Stop="cat >> log; [ -e proof ] || { echo Prove it. >&2; exit 2; }")
    events = await send(with_stop_hooks(turn, hooks))
    assert [again.reason for again in only(Again, events)] == ["stop_hook", "tool_results"]
    assert events[-1] == Stopped("finished")
    assert text_of(history.messages[2]["content"]) == "Stop hook feedback:\nProve it."
    seen = map(json.loads, (root / "log").read_text().splitlines())
    assert [(s["stop_hook_active"], s["last_assistant_message"]) for s in seen] == [
        (False, "Done?"),
        (True, "Done."),
    ]


async def test_a_stop_hook_that_always_blocks_is_capped(root, hooks_for):
    events = await send(with_stop_hooks(turn_of(root, *["Done."] * 20)[0], hooks_for(Stop="exit 2")))
    assert len(only(Again, events)) == MAX_SENT_BACK
    assert events[-1].reason == "hook" and "`exit 2` still objects" in events[-1].detail


async def test_the_user_hears_which_hook_objects_and_the_model_gets_its_context(root, hooks_for):
    turn, history = turn_of(root, "Done?", "Done.")
    answer = json.dumps({"decision": "block", "reason": "Prove it.", "additionalContext": "Use pytest."})
    command = f"grep -q 'Done?' && echo '{answer}'; true"
    [again] = only(Again, await send(with_stop_hooks(turn, hooks_for(Stop=command))))
    assert again.detail == f"Prove it. (from `{command}`)"
    assert text_of(history.messages[2]["content"]) == "Stop hook feedback:\nProve it.\nUse pytest."


async def test_limits_errors_and_continue_false_outrank_a_block(root, hooks_for):
    blocks = hooks_for(Stop="exit 2")
    assert (await send(with_stop_hooks(turn_of(root, "A")[0], blocks), max_turns=1))[
        -1
    ].reason == "turn_limit"
    assert await send(with_stop_hooks(turn_of(root, ModelError("Down"))[0], blocks)) == [
        Stopped("error", "Down")
    ]
    both = hooks_for(Stop=["exit 2", {"continue": False, "stopReason": "Enough"}])
    assert (await send(with_stop_hooks(turn_of(root, "A")[0], both)))[-1] == Stopped("hook", "Enough")


async def test_a_sub_agent_has_its_own_event(root, hooks_for):
    hooks = hooks_for("explore", Stop="touch wrong", SubagentStop="cat >> log")
    for kind in ("explore", "plan"):
        await send(with_stop_hooks(turn_of(root, "Done.")[0], hooks, kind))
    assert json.loads((root / "log").read_text())["agent_type"] == "explore" and not (root / "wrong").exists()


async def test_session_events_match_on_their_cause_and_cannot_block(hooks_for, warnings):
    hooks = hooks_for("compact|auto", SessionStart="echo Remember", PreCompact="echo Wait >&2; exit 2")
    assert await hooks.tell("SessionStart", source="startup") == ""
    assert await hooks.tell("SessionStart", source="compact") == "Remember"
    assert await hooks.tell("PreCompact", trigger="auto") == "" and warnings[0].endswith("says: Wait")


async def test_work_goes_on_until_the_tokens_are_used(root):
    turn, _ = turn_of(root, *[reply for name in "abcdef" for reply in (writing(name), "Done.")])
    events = await send(working(turn, 50))  # each reply is 10 tokens
    assert sorted(path.name for path in root.iterdir()) == ["a", "b", "c"] and events[-1].reason == "finished"
    assert [again.reason for again in only(Again, events)].count("work_budget") == 2


async def test_work_ends_when_nothing_new_happens(root):
    turn, _ = turn_of(root, writing("a"), "Done.", writing("a"), "Done.", "Really.")
    events = await send(working(turn, 10**6))
    assert "dried up" in only(Notice, events)[0].text and events[-1].reason == "finished"
