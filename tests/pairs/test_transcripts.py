"""The book's agent and the full one open each other's conversations."""

import sys
from functools import partial

import pytest

from minicoder import transcript as taught
from minicoder.full.common import transcript as full
from minicoder.full.providers.choose import DEFAULT_MODEL
from minicoder.history import without_thinking
from minicoder.loop import Agent, run
from minicoder.messages import text
from minicoder.streaming import anthropic_model
from minicoder.tools.files import Files
from mock_model.script import call
from tests.support import collect, said

READ = call("Read", file_path="in.txt")


def chapter(root, history):
    agent = Agent(anthropic_model(DEFAULT_MODEL), "system", Files(root).tools())
    return partial(run, agent, history)


async def test_the_full_agent_lists_and_resumes_what_a_chapter_wrote(root, mock_model, agent):
    (root / "in.txt").write_text("hello")
    mock_model.script(READ, "It says hello.", "Still hello.")
    history = taught.open_history(root, resume=False)
    await collect(chapter(root, history)([text("What does it say?")]))
    [path] = full.conversations(root)
    _, replayed = full.replay(path.read_bytes().splitlines(), pytest.fail)
    assert replayed.messages == taught.replay(path).messages == history.messages

    chat = await agent(path.stem[:8])
    await said(chat, "/resume")
    assert chat.conversation.history.messages == without_thinking(history.messages)
    assert "Still hello." in await said(chat, "And now?")
    assert [each.status for each in mock_model.exchanges] == [200] * 3


async def test_a_chapter_resumes_what_the_full_agent_wrote(root, mock_model, agent):
    (root / "in.txt").write_text("hello")
    mock_model.script(READ, "It says hello.", "Still hello.")
    chat = await agent()
    await said(chat, "What does it say?")
    await agent.close()

    history = taught.open_history(root, resume=True)
    assert history.messages == without_thinking(chat.conversation.history.messages)
    events = await collect(chapter(root, history)([text("And now?")]))
    assert events[-1].reason == "finished"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_the_state_folder_is_private_though_a_chapter_made_it(root, home):
    taught.open_history(root, resume=False)
    assert not (home / "state").stat().st_mode & 0o077
