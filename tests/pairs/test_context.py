"""The book's recall, Agent tool and compaction layers, beside what replaces them in the full agent."""

from functools import partial

from course.notes import sample_notes
from minicoder.compaction import prune
from minicoder.full.agents.subagent import Children
from minicoder.full.common.index import Index
from minicoder.full.compaction import prune as full_prune
from minicoder.full.memory.notes import CheckedNotes
from minicoder.full.memory.recall import by_keywords, find_notes
from minicoder.history import History
from minicoder.loop import Agent, run
from minicoder.messages import text
from minicoder.notes import Notes
from minicoder.recall import search
from minicoder.session import Budget, Session
from minicoder.subagent import agent_tool
from minicoder.tool import Access, Arguments, Result, define
from tests.support import call, put, scripted, use


async def test_each_finds_the_notes_that_the_other_saved(root, home):
    book = Notes(root)
    full = CheckedNotes(book.folders)
    put(book.folders["team"], {f"{name}.md": words for name, words in sample_notes().items()})
    await use([book.tool()], "Memory", name="day", text="We release on Tuesdays.", scope="user")
    await use([full.tool()], "Memory", name="tags", text="Sign each release.")
    query = "How do we release?"
    ours = await search(book, [text(query)])
    theirs = await find_notes(full, Index(home / "notes.db"), query, by_keywords, print)
    assert set(ours) == set(theirs) and {note.name for note in ours} == {"day", "tags"}


async def test_both_memory_tools_answer_alike(root):
    steps = [{"text": "one"}, {"text": "two"}, {"text": " "}, {"action": "forget"}]
    answers = []
    for notes in (Notes(root), CheckedNotes(Notes(root).folders)):
        results = [await use([notes.tool()], "Memory", name="a", **step) for step in steps]
        answers.append([(result.text, result.is_error) for result in results])
    assert answers[0] == answers[1]


async def test_both_agent_tools_return_only_the_last_message():
    def child(*_):
        model = scripted(["Looking.", call("Nonesuch")], "Found it.")
        return Session(partial(run, Agent(model, "", []), History()), Budget())

    for tools in ([agent_tool(child)], Children(child, lambda event, parent: None).tools()):
        job = call("Agent", description="Look", prompt="Look.", subagent_type="explore")
        assert tools[0].access(job) == Access("internal", "explore", read_only=True)
        assert await tools[0].attempt(job) == Result("Found it.")


class Look(Arguments):
    what: str


def test_both_prunings_stub_the_same_reads():
    tools = [define(Look, None, lambda args: Access("read", args.what, read_only=True))]
    history = History()
    history.add("user", [text("Go.")])
    for what in "abcad":
        made = call("Look", what=what)
        history.add("assistant", [{"type": "tool_use", "id": made.id, "name": "Look", "input": made.input}])
        history.add("user", [Result(what * 1000).block(made.id)])
    messages = history.messages
    assert prune.drop_superseded(messages) == full_prune.drop_superseded(messages, tools) != messages
    assert prune.clear_old(messages, 0) == full_prune.clear_old(messages, tools, 0) != messages
