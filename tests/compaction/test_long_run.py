"""The whole stack against the strict mock server, which checks pairs, signatures and the window."""

from minicoder.events import Again, Notice, Reply
from minicoder.full.common.transcript import Transcript
from minicoder.full.compaction.context import CountedContext
from minicoder.full.compaction.spill import PagedSpill
from minicoder.full.providers.anthropic import anthropic_model
from minicoder.full.providers.choose import DEFAULT_MODEL
from minicoder.full.tools.files import file_tools
from minicoder.full.tools.search import search_tools
from minicoder.full.turns.hardened import hardened_turn
from minicoder.full.turns.session import Session
from minicoder.loop import Agent
from minicoder.messages import text_of
from tests.support import collect, only

WINDOW = 8000
TASK = "Go through logs/ one file at a time and report every line with ERROR"


def write_logs(root, count, every):
    (root / "logs").mkdir()
    for number in range(count):
        error = f"ERROR pump {number} stalled\n" * (number % every == 7)
        (root / "logs" / f"{number:04}.log").write_text("INFO all is well with the pumps\n" * 8 + error)
    return [f"ERROR pump {number} stalled" for number in range(7, count, every)]


def open_session(root, window=WINDOW, max_turns=None):
    transcript = Transcript(root.parent / "talk.jsonl", DEFAULT_MODEL, "You are a coding agent.", print)
    model = anthropic_model(DEFAULT_MODEL)
    tools = [*file_tools(root), *search_tools(root)]
    tools = [PagedSpill(root.parent / "spill", lambda: WINDOW).wrap(tool) for tool in tools]
    agent = Agent(
        CountedContext(transcript.history, window, model, keep=str).wrap(model), transcript.system, tools
    )
    return Session(hardened_turn(agent, transcript.history), max_turns=max_turns), transcript


async def test_a_thousand_turns_in_a_small_window_and_then_a_resume(root, mock_model):
    mock_model.mock.window = WINDOW
    errors = write_logs(root, 1000, 100)
    session, first = open_session(root, max_turns=1000)
    events = await collect(session.send(TASK))
    assert events[-1].reason == "turn_limit"
    assert all(reply.content[0]["signature"] for reply in only(Reply, events))
    assert len([notice for notice in only(Notice, events) if "old results" in notice.text]) < 100
    first.close()

    session, second = open_session(root)
    assert second.history.messages == first.history.messages
    answer = text_of(only(Reply, await collect(session.send("Continue")))[-1].content)
    second.close()
    assert "I went through 1000 files" in answer and all(error in answer for error in errors)
    assert {exchange.status for exchange in mock_model.exchanges} == {200}
    assert second.path.read_text().count("INFO all is well") >= 8000


async def test_a_window_set_too_large_is_survived_through_overflow_errors(root, mock_model):
    mock_model.mock.window = WINDOW
    errors = write_logs(root, 120, 20)
    session, transcript = open_session(root, window=200_000)
    events = await collect(session.send(TASK))
    transcript.close()
    assert {"collapsed", "summarised"} <= {again.reason for again in only(Again, events)}
    assert all(error in text_of(only(Reply, events)[-1].content) for error in errors)
