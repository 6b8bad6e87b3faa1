"""A small model is led through a job. Here it is played by a script, through the whole agent."""

import json

import pytest

from mock_model.backend import invalid
from mock_model.script import call
from tests.support import collect, put, said

TASK = '{"kind": "task"}'
QUESTION = '{"kind": "question"}'
SMALL = {"model": "tiny-3b", "protocol": "messages"}
ALLOWED = {**SMALL, "allowed_tools": ["Edit", "Write", "Bash"]}


def files(*names):
    return json.dumps({"files": names})


def plan(*steps, **more):
    return json.dumps({**more, "plan": "The plan.", "steps": steps})


def block(text):
    return f"```python\n{text}```"


def asked(mock_model, index):
    return mock_model.exchanges[index].request["messages"][0]["content"][-1]["text"]


def schema(mock_model, index):
    return mock_model.exchanges[index].body["output_config"]["format"]["schema"]


def calls(chat):
    blocks = [each for message in chat.conversation.history.messages for each in message["content"]]
    return [each["name"] for each in blocks if each["type"] == "tool_use"]


@pytest.mark.parametrize(
    ("protocol", "field"), [("messages", "output_config"), ("chat", "response_format"), ("responses", "text")]
)
async def test_it_looks_then_changes_then_answers(agent, mock_model, root, protocol, field):
    put(root, {"a.py": "x = 1\r\ny = 2\r\n", "b.py": ""})
    mock_model.script(TASK, files("a.py"), plan({"edit": "a.py"}), block("x = 5\ny = 2\n"), "Set x.")
    chat = await agent(**{**ALLOWED, "protocol": protocol})
    assert "Set x." in await said(chat, "Make x 5")
    assert (root / "a.py").read_bytes() == b"x = 5\r\ny = 2\r\n"
    assert calls(chat) == ["Read", "Write"]
    constrained = [field in each.body for each in mock_model.exchanges]
    assert constrained == [True, True, True, False, False]
    assert '"enum": ["a.py", "b.py"]' in json.dumps(mock_model.exchanges[1].body[field])


@pytest.mark.parametrize("options", [{}, {"model": "big-30b-a3b"}, {**SMALL, "guide": "off"}])
async def test_any_other_model_has_one_request_and_all_the_tools(agent, mock_model, options):
    mock_model.script("Hello.")
    await said(await agent(**{"protocol": "messages", **options}), "Hi")
    (only,) = mock_model.exchanges
    assert len(only.request["tools"]) > 15
    assert "output_config" not in only.body


async def test_a_question_changes_nothing(agent, mock_model, root):
    put(root, {"a.ini": "port = 7\n"})
    mock_model.script(QUESTION, files("a.ini"), "Seven.")
    chat = await agent(guide="on")
    assert "Seven." in await said(chat, "Which port?")
    assert calls(chat) == ["Read"]
    assert "File a.ini:\n```\nport = 7\n```" in asked(mock_model, 2)


async def test_a_denied_file_is_not_named_and_a_refusal_ends_the_job(agent, mock_model, root):
    put(root, {"a.py": "x = 1\n", "secret.txt": "hush"})
    mock_model.script(TASK, files("a.py"), plan({"edit": "a.py"}), block("x = 2\n"), "It was refused.")
    chat = await agent("No", **SMALL, disallowed_tools=["Read(secret.txt)"])
    assert "It was refused." in await said(chat, "Make x 2")
    assert (root / "a.py").read_text() == "x = 1\n"
    assert "secret.txt" not in json.dumps([each.body for each in mock_model.exchanges])


async def test_a_file_is_read_before_it_is_replaced(agent, mock_model, root):
    put(root, {"a.py": "x = 1\n", "log.txt": "one\n", "AGENTS.md": "Note each change in log.txt."})
    steps = plan({"create": "log.txt"}, rules="A note.")
    mock_model.script(TASK, files("a.py"), steps, steps, block("one\ntwo\n"), "Noted.")
    chat = await agent(**ALLOWED)
    await said(chat, "Note it")
    assert calls(chat) == ["Read", "Read", "Write"]
    assert "Note each change in log.txt." in asked(mock_model, 4)
    assert (root / "log.txt").read_text() == "one\ntwo\n"


@pytest.mark.parametrize(
    ("name", "replies", "saved"),
    [
        ("a.py", ["Here:\n```py\nx = 1\n```\nOr even:\n```py\nx = 2\n```"], "x = 1\n"),
        ("a.md", ["```md\nRun:\n```\nls\n```\nDone.\n```"], "Run:\n```\nls\n```\nDone.\n"),
        ("a.py", ['```py\n"""\n```sh\nls\n```\n"""\n```'], '"""\n```sh\nls\n```\n"""\n'),
        ("a.py", ["```diff\n+x = 1\n```", '{"text": "x = 1"}'], "x = 1"),
        ("a.py", ["```\n@@ -0,0 +1 @@\n+x = 1\n```", '{"text": "x = 1"}'], "x = 1"),
        ("a.patch", ["```diff\n+x = 1\n```"], "+x = 1\n"),
        ("a.json", ["```\n// a.json\n{}\n```"], "{}\n"),
        ("a.py", ["I would set x to 1.", '{"text": "x = 1"}'], "x = 1"),
    ],
)
async def test_only_the_files_own_text_is_saved(agent, mock_model, root, name, replies, saved):
    mock_model.script(TASK, plan({"create": name}), *replies, "Made.")
    await said(await agent(**ALLOWED), "Make it")
    assert (root / name).read_text() == saved


async def test_a_large_project_is_searched_and_a_long_file_is_changed_in_part(agent, mock_model, root):
    lines = [f"    step({number})\n" for number in range(1, 601)]
    lines[398:401] = ["    pause()\n", "    needle()\n", "    pause()\n"]
    put(root, {"z/deep/long.py": "".join(lines), **{f"m{number}.py": "" for number in range(50)}})
    mock_model.script(
        TASK,
        '{"words": ["needle("]}',
        files("z/deep/long.py"),
        plan({"edit": "z/deep/long.py"}),
        '{"first_line": 401, "last_line": 401}',
        block("needle()\nrest()\nstep(402)\n"),
        plan(),
        "Done.",
    )
    assert "Done." in await said(await agent(**ALLOWED), "Rest after the needle")
    lines[400] = "    rest()\n"
    assert (root / "z/deep/long.py").read_text() == "".join(lines)
    assert "z/deep/long.py" not in asked(mock_model, 1)


async def test_after_a_search_only_the_best_matches_are_offered(agent, mock_model, root):
    others = {f"m{number}.py": "" for number in range(50)}
    put(root, {"a.py": "status = 1\n", "z.py": "tags = ['Development Status']\n", **others})
    mock_model.script(QUESTION, '{"words": ["development", "status"]}', files("z.py"), "In z.py.")
    await said(await agent(**SMALL), "Where is the development status, if not in m7.py?")
    assert schema(mock_model, 2)["properties"]["files"]["items"]["enum"] == ["m7.py", "z.py"]


async def test_a_command_that_failed_is_not_simply_run_again(agent, mock_model, root):
    mock_model.script(TASK, plan({"run": "exit 3"}), plan({"run": "exit 3"}), "It fails.")
    chat = await agent(**ALLOWED)
    assert "It fails." in await said(chat, "Try it")
    assert calls(chat) == ["Bash"]


async def test_only_the_chosen_file_is_deleted(agent, mock_model, root):
    put(root, {"-a b*.tmp": "x", "-a bc.tmp": "x"})
    mock_model.script(TASK, files("-a bc.tmp"), plan({"delete": "-a b*.tmp"}), plan(), "Gone.")
    await said(await agent(**ALLOWED), "Delete it")
    assert [path.name for path in root.iterdir()] == ["-a bc.tmp"]


async def test_the_model_is_told_when_it_has_changed_nothing(agent, mock_model, root):
    put(root, {"a.py": "x = 1\n"})
    mock_model.script(TASK, files("a.py"), plan({"edit": "a.py"}), block("x = 1\n"), "Nothing changed.")
    await said(await agent(**ALLOWED), "Make x 2")
    assert "No file was changed" in asked(mock_model, 4)


async def test_another_tool_is_offered_when_the_prompt_names_it(agent, mock_model, root):
    note = {"name": "tabs", "text": "They like tabs."}
    mock_model.script(plan({"use": "Memory"}), json.dumps(note), plan(), "Kept.")
    chat = await agent(**ALLOWED)
    assert "Kept." in await said(chat, "Use Memory to keep that I like tabs")
    assert calls(chat) == ["Memory"]
    assert "WebFetch" not in json.dumps(schema(mock_model, 0))


def refuse(request):
    raise invalid("response_format is not supported")


@pytest.mark.parametrize("reply", ["It is a task.", '{"kind": "chore"}', refuse])
async def test_a_server_that_cannot_constrain_gets_the_ordinary_requests(agent, mock_model, root, reply):
    put(root, {"a.py": ""})
    mock_model.script(reply, call("Read", file_path="a.py"), "Empty.")
    chat = await agent(**SMALL)
    assert (await collect(chat.send("Look")))[-1].reason == "finished"
    assert [bool(each.request.get("tools")) for each in mock_model.exchanges] == [False, True, True]
    assert any("goes on unguided" in getattr(event, "text", "") for event in chat.shown)
