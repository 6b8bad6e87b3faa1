"""Passwords and keys reach neither the model nor a trace, and what only looks like one is left alone."""

import subprocess
from contextlib import aclosing
from types import SimpleNamespace

import anthropic
import pytest

from course import live
from course.demo import Outcome
from course.trace import show_trace
from course.viewer.page import page, run_in
from minicoder.full.providers.connect import connect
from mock_model.script import call
from mock_model.server import serve
from tests.support import put, said, told

SECRET = "Zq81xKw0Lp3vNc7Rt5Yb2Hd9"
HIDDEN = "[password" + " hidden]"
URLS = {
    f"https://me:{SECRET}@example.com/a.git": f"https://me:{HIDDEN}@example.com/a.git",
    f"https://ghp_{SECRET}@example.com/a.git": f"https://{HIDDEN}@example.com/a.git",
    f"https://{SECRET}:x-oauth-basic@example.org": f"https://{HIDDEN}@example.org",
    "redis://:hunter2@cache:6379/0": f"redis://:{HIDDEN}@cache:6379/0",
    "postgres://me:p@s#s:1@db/shop": f"postgres://me:{HIDDEN}@db/shop",
    "smtp://me@example.com:hunter2@mail": f"smtp://me@example.com:{HIDDEN}@mail",
    "jdbc:mysql://db/shop?password=hunter2&ssl=1": f"jdbc:mysql://db/shop?password={HIDDEN}&ssl=1",
}
HARMLESS = [
    "ssh://git@example.com:22/a.git",
    "https://my-long-organisation-name@example.com/a",
    "http://localhost:3000/@me",
    "http://localhost:3000?to=me@example.com",
    "https://me:${TOKEN}@example.com",
    "https://me:$TOKEN@example.com",
    'f"postgres://{user}:{password}@{host}"',
]


async def test_git_remote_does_not_give_a_token_away(agent, mock_model, root):
    url = f"https://me:{SECRET}@example.com/a.git"
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    subprocess.run(["git", "remote", "add", "origin", url], cwd=root, check=True)
    mock_model.script(call("Bash", command="git remote -v"), "Done.")
    chat = await agent(permission_mode="bypassPermissions")
    await said(chat, "Where is origin?")
    assert URLS[url] in told(chat)
    assert not any(SECRET.encode() in each.raw for each in mock_model.exchanges)


async def test_only_the_password_goes_whichever_way_a_url_arrives(agent, mock_model, root):
    put(root, {"urls.txt": "\n".join([*URLS, *HARMLESS])})
    mock_model.script(call("Read", file_path="urls.txt"), "Done.")
    chat = await agent()
    async for _ in chat.send("Look at @urls.txt", piped=(root / "urls.txt").read_text()):
        pass
    for line in [*URLS.values(), *HARMLESS]:
        assert told(chat).count(line) == 3, line


async def test_the_placeholder_is_never_written_back(agent, mock_model, root):
    put(root, {"db.txt": "url = postgres://me:hunter2@db\nsize = 1\n"})
    seen = f"url = postgres://me:{HIDDEN}@db"
    mock_model.script(
        call("Read", file_path="db.txt"),
        call("Write", file_path="db.txt", content=seen),
        call("Edit", file_path="db.txt", old_string="size = 1", new_string=seen),
        call("Bash", command=f"echo '{seen}' > db.txt"),
        call("Edit", file_path="db.txt", old_string="size = 1", new_string="size = 2"),
        "Done.",
    )
    chat = await agent(permission_mode="bypassPermissions")
    await said(chat, "Change the size")
    assert (root / "db.txt").read_text() == "url = postgres://me:hunter2@db\nsize = 2\n"
    assert told(chat).count("That would put a placeholder") == 3 and "hunter2" not in told(chat)


@pytest.mark.parametrize("before", ["“", "密钥", "\n", "\\n", "\\u201c", "\x1b[32m", "KEY_", "Bearer%20"])
def test_a_trace_loses_a_key_whatever_comes_before_it(before):
    html = page({"pool": [f"{before}sk-ant-api03-{SECRET}”"]})
    assert run_in(html) == {"pool": [f"{before}[key removed]”"]}


def test_a_trace_keeps_what_only_begins_like_a_key():
    names = ['class="sk-folding-cube-wrapper"', "sk-circle12-childBounceDelay", f"task-{SECRET}"]
    assert run_in(page({"pool": names})) == {"pool": names}


@pytest.fixture
def key_in_env_file(mock_model, root, monkeypatch):
    put(root, {".env": f"MINICODER_BASE_URL={mock_model.url}\nMINICODER_API_KEY={SECRET}\n"})
    for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "OPENAI_BASE_URL", "OPENAI_API_KEY"):
        monkeypatch.delenv(name)
    monkeypatch.setattr(live, "ROOT", root)
    monkeypatch.chdir(root)

    def connect_each_time(endpoint):  # so that it is closed in the gateway's own event loop
        async def model(request):
            async with aclosing(connect(endpoint)) as connection:
                async for event in connection(request):
                    yield event

        async def no_answer():
            return None

        model.endpoint = endpoint
        model.window = lambda name: SimpleNamespace(listing=no_answer)
        return model

    monkeypatch.setattr("minicoder.full.providers.connect.connect", connect_each_time)


@pytest.mark.parametrize("protocol", ["messages", "chat", "responses"])
def test_the_key_of_a_live_run_is_neither_sent_on_nor_traced(key_in_env_file, mock_model, root, protocol):
    use = {"type": "tool_use", "id": "a", "name": "Read", "input": {"file_path": SECRET}}
    messages = [
        {"role": "user", "content": SECRET},
        {"role": "assistant", "content": [use]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": f"“{SECRET}”"}]},
    ]
    mock_model.script("Done.")
    with serve(live.go_live("local", None, protocol).backend) as front:
        with anthropic.Anthropic(base_url=front.url, api_key="none") as client:
            client.messages.create(model="any", max_tokens=100, system=SECRET, messages=messages)
        [sent] = mock_model.exchanges
        assert SECRET.encode() not in sent.raw and sent.raw.count(b"key hidden]") == 4
        show_trace(Outcome(root, root, [0], front.exchanges, []), "trace.html")
    assert SECRET not in (root / "trace.html").read_text("utf-8")
