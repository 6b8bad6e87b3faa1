"""The guide beside the agent's other features: hooks, steering, plan mode, summaries and --json-schema."""

import pytest

from minicoder.full.guide.acting import is_safe_for_rm
from minicoder.full.guide.guide import is_over
from minicoder.full.guide.job import REDIRECTED, Job, Step
from minicoder.messages import reminder
from tests.guide.test_guided_jobs import ALLOWED, TASK, asked, block, calls, files, plan
from tests.support import put, said

TO_THE_WRITE = (TASK, files("a.py"), plan({"edit": "a.py"}), block("x = 2\n"))


@pytest.fixture(autouse=True)
def project(root):
    put(root, {"a.py": "x = 1\n"})


def hook(home, event, command):
    section = [{"matcher": "Write", "hooks": [{"type": "command", "command": command}]}]
    put(home, {".claude/settings.json": {"hooks": {event: section}}})


async def test_a_demand_for_json_does_not_start_the_work_again(agent, mock_model):
    mock_model.script(*TO_THE_WRITE, "Set x.", '{"x": 2}')
    chat = await agent(**ALLOWED, json_schema={"type": "object"})
    assert '{"x": 2}' in await said(chat, "Make x 2")
    assert calls(chat) == ["Read", "Write"]


async def test_a_hooks_objection_to_a_save_reaches_the_model(agent, mock_model, home):
    hook(home, "PostToolUse", "echo Add a docstring >&2; exit 2")
    mock_model.script(*TO_THE_WRITE, plan(), "Set x.")
    assert "Set x." in await said(await agent(**ALLOWED), "Make x 2")
    assert "Add a docstring" in asked(mock_model, 4)


async def test_a_hooks_block_ends_the_job(agent, mock_model, home):
    hook(home, "PreToolUse", "exit 2")
    mock_model.script(*TO_THE_WRITE, "It was blocked.")
    assert "It was blocked." in await said(await agent(**ALLOWED), "Make x 2")


def test_a_no_with_words_does_not_end_the_job():
    refused = Step("Write", {}, "a.py", f"{REDIRECTED}make it 3.", failed=True)
    assert not is_over(Job("Make x 2", from_user=True, rounds=[[refused]]))


async def test_steering_adds_to_the_request(agent, mock_model):
    def steer(request):
        chat.conversation.pending.steering.append("use tabs")
        return files("a.py")

    mock_model.script(TASK, steer, *TO_THE_WRITE, "Set x.")
    chat = await agent(**ALLOWED)
    await said(chat, "Make x 2")
    assert "request: Make x 2\nThe user then added: use tabs" in asked(mock_model, 5)


async def test_a_summary_does_not_lose_the_request(agent, mock_model):
    mock_model.script(*TO_THE_WRITE, "Set x.", *TO_THE_WRITE, "It was set.")
    chat = await agent(**ALLOWED)
    await said(chat, "Make x 2")
    chat.conversation.history.rewrite([{"role": "user", "content": [reminder("A summary.")]}])
    async for _ in chat.conversation.run([]):
        pass
    assert "The user's request: Make x 2" in asked(mock_model, 7)
    assert "Since that message, no file was changed" in asked(mock_model, 9)


async def test_in_plan_mode_it_looks_and_says_what_to_do(agent, mock_model):
    mock_model.script(files("a.py"), "Change the 1.")
    chat = await agent(**ALLOWED, permission_mode="plan")
    assert "Change the 1." in await said(chat, "Make x 2")
    assert calls(chat) == ["Read"]


async def test_with_no_write_tool_a_short_file_is_edited(agent, mock_model, root):
    mock_model.script(*TO_THE_WRITE, plan(), "Set x.")
    await said(await agent(**ALLOWED, tools=["Read", "Edit"]), "Make x 2")
    assert (root / "a.py").read_text() == "x = 2\n"


@pytest.mark.parametrize("text", ["", "y = 2\n# The rest of the code here\n", "// ... existing code ...\n"])
async def test_a_file_is_not_replaced_by_a_hint_of_it(agent, mock_model, root, text):
    mock_model.script(*TO_THE_WRITE[:3], block(text), "Nothing changed.")
    await said(await agent(**ALLOWED), "Add y")
    assert (root / "a.py").read_text() == "x = 1\n"


def test_on_windows_a_name_that_powershell_would_expand_is_not_deleted(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr("sys.platform", "win32")
        verdicts = [is_safe_for_rm(name) for name in ("a b.tsx", "[id].tsx", "it's")]
    assert verdicts == [True, False, False]
