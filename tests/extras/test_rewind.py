import sys
from types import SimpleNamespace

import pytest

from minicoder.full.common.transcript import Transcript
from minicoder.full.rewind.checkpoints import Checkpoints, Writes, records
from minicoder.full.rewind.restore import CANCEL, KEEP, OVERWRITE, rewind
from minicoder.full.tools.files import file_tools
from minicoder.full.tools.shell import bash_tool
from minicoder.loop import Agent, run
from minicoder.messages import text
from minicoder.question import Answer, nobody
from tests.support import call, collect, scripted

posix = pytest.mark.skipif(sys.platform == "win32", reason="modes and links")


@pytest.fixture
def chat(root, home):
    transcript = Transcript(home / "t.jsonl", "m", "system", pytest.fail)
    saved = Checkpoints(home / "saved", transcript)
    tools = [
        saved.watched(t, lambda a: a.target == "ls", lambda _: Writes())
        for t in [*file_tools(root), bash_tool(root)]
    ]

    async def say(prompt, *calls):
        saved.mark(prompt)
        await collect(run(Agent(scripted(*calls, "Done."), "", tools), transcript.history, [text(prompt)]))

    (root / "a").write_bytes(b"one\r\n\xe9")
    yield SimpleNamespace(say=say, saved=saved, transcript=transcript, history=transcript.history)
    transcript.close()


def edit(old, new, name="a"):
    return call("Read", file_path=name), call("Edit", file_path=name, old_string=old, new_string=new)


def choosing(start):
    async def ask(question):
        return Answer(tuple(each for each in question.options if start in each))

    return ask


async def test_files_and_conversation_go_back_across_compaction_and_resume(chat, root, home):
    await chat.say("first", *edit("one", "two"))
    then = list(chat.history.messages)
    commands = [call("Bash", command=each) for each in ("ls", "touch c")]
    await chat.say("second", *edit("two", "three"), call("Write", file_path="b", content="new"), *commands)
    chat.history.rewrite([{"role": "user", "content": [text("Summary")]}])
    chat.transcript.close()
    resumed = Checkpoints(home / "saved", Transcript(home / "t.jsonl", "m", "system", pytest.fail))
    done = await rewind(resumed, choosing("#2"))
    assert (done.prompt, resumed.transcript.history.messages) == ("second", then)
    assert (root / "a").read_bytes() == b"two\r\n\xe9" and not (root / "b").exists()
    assert "Bash(touch c)" in done.report and "Bash(ls)" not in done.report
    await rewind(resumed, nobody, "1")
    assert (root / "a").read_bytes() == b"one\r\n\xe9"
    assert resumed.points() == resumed.transcript.history.messages == []
    resumed.transcript.close()


@pytest.mark.parametrize("between", [False, True])
@pytest.mark.parametrize("choice", [OVERWRITE, KEEP, CANCEL, "no answer"])
async def test_the_users_edits_are_never_lost(chat, root, choice, between):
    await chat.say("first", *edit("one", "two"))
    (root / "a").write_text("mine two")
    if between:
        await chat.say("second", *edit("two", "three"))
    mine = (root / "a").read_bytes()
    await rewind(chat.saved, choosing(choice), "1")
    assert (root / "a").read_bytes() == (b"one\r\n\xe9" if choice == OVERWRITE else mine)
    assert bool(chat.history.messages) == (choice not in (OVERWRITE, KEEP))
    copies = [each.read_bytes() for each in chat.saved.folder.glob("overwritten-*/*")]
    assert copies == ([mine] if choice == OVERWRITE else [])


async def test_a_file_saved_while_the_question_is_open_is_left(chat, root):
    await chat.say("first", *edit("one", "two"), call("Write", file_path="b", content="new"))
    (root / "a").write_text("mine")

    async def ask(question):
        (root / "b").write_text("mine too")
        return Answer((OVERWRITE,))

    assert f"Left {root / 'b'}" in (await rewind(chat.saved, ask, "1")).report
    assert (root / "a").read_bytes() == b"one\r\n\xe9" and (root / "b").read_text() == "mine too"


async def test_failed_edits_and_git_files_are_left_alone(chat, root):
    await chat.say("first", *edit("missing", "x"), call("Write", file_path=".git/x", content="x"))
    (root / "a").write_text("mine")
    assert "not undone" in (await rewind(chat.saved, nobody, "1")).report
    assert (root / "a").read_text() == "mine" and (root / ".git/x").exists()


@posix
async def test_a_new_link_is_not_followed_and_a_retry_keeps_the_mode(chat, root):
    (root / "a").chmod(0o700)
    await chat.say("first", *edit("one", "two"))
    (root / "a").rename(root / "other")
    (root / "a").symlink_to("other")
    done = await rewind(chat.saved, choosing(OVERWRITE), "1")
    assert done.prompt is None and (root / "other").read_bytes().startswith(b"two")
    (root / "a").unlink()
    await rewind(chat.saved, choosing(OVERWRITE), "1")
    assert (root / "a").stat().st_mode & 0o777 == 0o700
    assert not any(each.stat().st_mode & 0o077 for each in [chat.saved.folder, *chat.saved.folder.iterdir()])


async def test_a_read_only_turn_stores_one_record(chat):
    await chat.say("look", call("Read", file_path="a"))
    assert len(list(records(chat.saved.folder))) == len(list(chat.saved.folder.iterdir())) == 1
    assert "from 1 to 1" in (await rewind(chat.saved, nobody, "0")).report


def test_format_1_opens_despite_a_torn_line_and_a_newer_one_is_refused(chat):
    chat.saved.folder.mkdir()
    (chat.saved.folder / "log.jsonl").write_text(
        '{"version":1,"type":"prompt","prompt":"p","offset":0}\n{"version":1,"type":"effect","what":"e"}\n'
        '{"version":1,"type":"change","path":"/a","before":"absent","after":"00","mode":0}\n{"vers'
    )
    chat.saved.mark("next")
    first, second = chat.saved.points()
    assert (first.effects, first.changes[0].after, second.prompt) == (["e"], "00", "next")
    chat.saved.append(version=2)
    with pytest.raises(ValueError, match="newer"):
        chat.saved.points()
