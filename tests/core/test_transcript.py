import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicoder.full.common.transcript import Transcript, choose, replay
from minicoder.history import History
from minicoder.messages import text
from minicoder.tool import Result
from mock_model.wire import messages as wire

FIXTURE = Path(__file__).parent / "fixtures" / "transcript-v1.jsonl"
THINKING = {"type": "thinking", "thinking": "hm", "signature": "s"}


def use(id):
    return {"type": "tool_use", "id": id, "name": "Read", "input": {}}


def talk(root, model="m"):
    transcript = Transcript(choose(root, None), model, "first system", pytest.fail)
    transcript.history.add("user", [text("go")])
    transcript.history.add("assistant", [THINKING, use("a")])
    transcript.history.add("user", [Result("out").block("a")])
    transcript.close()
    return transcript


def assert_valid(history):
    history.add("user", [text("next")])
    body = {"model": "m", "max_tokens": 1, "messages": history.messages}
    wire.check_prompt(body, {"anthropic-version": "2026-10-21"})
    assert history.messages[-1]["content"][-1] == text("next")


def test_resuming_restores_history_and_system_prompt(root):
    old = talk(root)
    new = Transcript(choose(root, old.path.stem[:8]), "m", "second system", pytest.fail)
    assert (new.history.messages, new.system) == (old.history.messages, "first system")


def test_another_model_gets_no_thinking(root):
    talk(root)
    assert "thinking" not in str(Transcript(choose(root, ""), "other", "", pytest.fail).history.messages)


def test_conversations_belong_to_their_folder(root, tmp_path):
    talk(root)
    with pytest.raises(ValueError, match="No conversations"):
        choose(tmp_path, "")


def test_a_torn_record_is_skipped_with_a_warning_and_spoils_nothing_after_it(root):
    path, warnings = talk(root).path, []
    path.write_bytes(path.read_bytes()[:-20])
    resumed = Transcript(path, "m", "", warnings.append)
    assert "line 4" in warnings[0]
    assert_valid(resumed.history)
    resumed.close()
    assert Transcript(path, "m", "", warnings.append).history.messages == resumed.history.messages


def test_a_rewrite_is_appended_and_loses_nothing_on_disk(root):
    resumed = Transcript(path := talk(root).path, "m", "", pytest.fail)
    before = path.read_bytes()
    resumed.history.rewrite([{"role": "user", "content": [text("short")]}])
    resumed.close()
    assert path.read_bytes().startswith(before)
    assert len(Transcript(path, "m", "", pytest.fail).history.messages) == 1


def test_one_conversation_has_one_writer(root):
    held = Transcript(talk(root).path, "m", "", pytest.fail)
    with pytest.raises(ValueError, match="another process"):
        Transcript(held.path, "m", "", pytest.fail)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_only_the_owner_can_read_it(root):
    path = talk(root).path
    assert not (path.stat().st_mode | path.parent.stat().st_mode) & 0o077


def test_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="newer"):
        replay([b'{"type": "header", "version": 99}'], pytest.fail)


def test_format_version_1_opens_whole(tmp_path):
    opened = Transcript(Path(shutil.copy(FIXTURE, tmp_path)), "claude-sonnet-5-6", "", pytest.fail)
    assert opened.system == "You are a coding agent."
    assert [[block["type"] for block in each["content"]] for each in opened.history.messages] == [
        ["text"],
        ["thinking", "tool_use"],
        ["tool_result"],
        ["text"],
    ]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 60), st.binary(max_size=2)), max_size=4))
def test_any_damage_leaves_a_history_that_can_be_sent(cuts):
    data = FIXTURE.read_bytes()
    for place, length, junk in cuts:
        place %= len(data) or 1
        data = data[:place] + junk + data[place + length :]
    assert_valid(replay(data.splitlines(), [].append)[1])


def test_history_drops_orphans_and_blanks_and_answers_open_calls():
    history = History()
    history.add("user", [Result("orphan").block("z"), text("go"), text(" ")])
    history.add("assistant", [use("a"), use("b")])
    history.add("user", [text("wait"), Result("one").block("a"), Result("twice").block("a")])
    assert [block.get("tool_use_id") for block in history.messages[-1]["content"]] == ["a", "b", None]
    assert_valid(history)
