import asyncio
import json
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from mcp.server.mcpserver import MCPServer
from starlette.responses import Response
from uvicorn import Config
from uvicorn import Server as WebServer

from minicoder.full.mcp.entry import Server
from minicoder.full.mcp.servers import connected
from minicoder.question import Answer, nobody
from tests.mcp.peers import RATES, alive, awkward, pids, through_the_loop, until
from tests.support import call, use


def test_with_no_servers_the_sdk_is_not_imported():
    script = """
import asyncio, sys
from minicoder.full.mcp import deferred, servers, sources
async def main():
    async with servers.connected([], ".", None) as none:
        print(none.status(), {"mcp", "PIL", "httpx2"} & set(sys.modules))
asyncio.run(main())"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.strip() == "No MCP servers are configured. set()"


async def test_failures_are_told_and_the_rest_still_work(root, monkeypatch):
    monkeypatch.setattr("minicoder.full.mcp.stdio.GRACE_SECONDS", 0.05)
    servers = [
        awkward("broken", name="dead"),
        awkward("silent", name="slow", startSeconds=0.3),
        Server(name="gone", command="no-such-program"),
        Server(name="socket", type="ws", url="ws://127.0.0.1"),
        RATES,
    ]
    async with connected(servers, root, nobody) as mcp:
        dead, slow, _, socket = mcp.problems()
        assert "no database at db.sqlite" in dead and "No answer in 0.3 seconds" in slow
        assert '"ws" is not supported' in socket
        assert "rates: connected (stdio, 2026-07-28), tools: 1" in mcp.status()
        assert [tool.name for tool in mcp.tools] == ["mcp__rates__convert"]


async def test_status_shows_a_later_death(root):
    async with connected([awkward()], root, nobody) as mcp:
        await use(mcp.tools, "mcp__odd__die")
        await until(lambda: mcp.status() == "odd: stopped.\n    out of cheese")


async def test_twenty_servers_start_together(root):
    servers = [awkward("together", name=f"s{n}", startSeconds=120) for n in range(20)]  # each waits for all
    async with connected(servers, root, nobody) as mcp:
        results = await asyncio.gather(*(use(mcp.tools, f"mcp__s{n}__bare") for n in range(20)))
        assert {result.text for result in results} == {"ran bare"}
    assert not any(map(alive, pids(root)))


async def test_cancelling_the_start_leaves_no_process(root):
    async def start():
        async with connected([awkward("silent", "stubborn"), awkward("stubborn", name="b")], root, nobody):
            pass

    task = asyncio.create_task(start())
    await until(lambda: len(pids(root)) == 2)
    while not task.done():  # as someone does who leans on Ctrl+C
        task.cancel()
        await asyncio.sleep(0.01)
    await until(lambda: not any(map(alive, pids(root))))


async def test_resources_and_prompts_exist_only_where_there_are_some(root):
    async with connected([awkward("extras"), awkward(name="plain")], root, nobody) as mcp:
        assert [tool.name for tool in mcp.tools if "resources" in tool.name] == ["mcp__odd__resources"]
        assert "note://a" in (await use(mcp.tools, "mcp__odd__resources")).text
        assert (await use(mcp.tools, "mcp__odd__resources", uri="note://a")).text == "inside note://a"
        (prompt,) = mcp.prompts
        (block,) = await prompt.expand('"New York" it\'s raining')
        assert json.loads(block["text"]) == {"city": "New York", "mood": "it's raining"}
        with pytest.raises(ValueError, match=r"Usage: /mcp__odd__trip CITY \[MOOD\]"):
            await prompt.expand("")


@pytest.mark.parametrize(
    ("args", "answer", "asked", "runs"),
    [
        (["--autoConnect"], Answer(), True, False),
        (["--auto-connect"], Answer(("No",)), True, False),
        (["--autoConnect=true"], Answer(text="yes, but not now"), True, False),
        (["--autoConnect"], Answer(("Yes",)), True, True),
        (["chrome-devtools-mcp@1", "--isolated", "-u", "URL"], Answer(), True, False),
        (["chrome-devtools-mcp@1"], Answer(), True, False),
        (["chrome-devtools-mcp@1", "--isolated"], Answer(), False, True),
    ],
)
async def test_the_users_browser_needs_a_yes(root, args, answer, asked, runs):
    questions = []

    async def ask(question):
        questions.append(question)
        return answer

    async with connected([awkward(*args)], root, ask) as mcp:
        assert (bool(questions), bool(pids(root)), not mcp.problems()) == (asked, runs, runs)


@asynccontextmanager
async def on_the_web(kind, refusal):
    """Yields the URL of a server. `refusal` gives an HTTP status for a request's headers, or None."""
    server = MCPServer("web", log_level="CRITICAL")

    @server.tool()
    def double(n: int) -> int:
        return 2 * n

    inner = server.streamable_http_app() if kind == "http" else server.sse_app(sse_path="/mcp")

    async def app(scope, receive, send):
        status = scope["type"] == "http" and refusal(dict(scope["headers"]))
        await (Response(status_code=status) if status else inner)(scope, receive, send)

    web = WebServer(Config(app, "127.0.0.1", 0, log_config=None, timeout_graceful_shutdown=1))
    serving = asyncio.create_task(web.serve())
    try:
        await until(lambda: web.started)
        yield f"http://127.0.0.1:{web.servers[0].sockets[0].getsockname()[1]}/mcp?key=hush"
    finally:
        web.should_exit = True
        await serving


@pytest.mark.parametrize("kind", ["http", "sse"])
async def test_over_http_with_a_header(root, kind):
    async with on_the_web(kind, lambda headers: None if headers.get(b"x-token") == b"dummy" else 401) as url:
        good = Server(name="web", type=kind, url=url, headers={"X-Token": "dummy"})
        async with connected([good, Server(name="bad", type=kind, url=url)], root, nobody) as mcp:
            assert (await use(mcp.tools, "mcp__web__double", n=21)).text == "42"
            (problem,) = mcp.problems()
            assert "401" in problem and "hush" not in problem


async def test_a_session_that_the_server_has_forgotten_shows_as_stopped(root):
    forgotten = asyncio.Event()

    def refusal(headers):
        if headers.get(b"mcp-method") == b"server/discover":  # so that there is a handshake, and a session
            return 400
        return 404 if forgotten.is_set() else None

    async with (
        on_the_web("http", refusal) as url,
        connected([Server(name="web", type="http", url=url)], root, nobody) as mcp,
    ):
        assert "connected" in mcp.status()
        forgotten.set()
        assert "ended the session" in (await use(mcp.tools, "mcp__web__double", n=1)).text
        assert mcp.status().startswith("web: stopped.")


async def test_a_failed_http_request_names_its_cause_and_keeps_the_connection(root):
    async with AsyncExitStack() as web:
        url = await web.enter_async_context(on_the_web("http", lambda headers: None))
        async with connected([Server(name="web", type="http", url=url)], root, nobody) as mcp:
            await web.aclose()
            assert "ConnectError" in (await use(mcp.tools, "mcp__web__double", n=1)).text
            assert not mcp.problems()


async def test_the_reference_time_and_git_servers(root):
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    (root / "notes.txt").write_text("hello\n")
    servers = [
        Server(name=name, command=sys.executable, args=["-m", f"mcp_server_{name}"], startSeconds=120)
        for name in ("time", "git")
    ]
    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
    async with connected(servers, root, nobody) as mcp:
        assert not mcp.problems()
        tokyo, wrong, _, staged = await through_the_loop(
            mcp.tools,
            call("mcp__time__convert_time", time="12:00", **zones),
            call("mcp__time__get_current_time", timezone="Nowhere/Land"),
            call("mcp__git__git_add", repo_path=str(root), files=["notes.txt"]),
            call("mcp__git__git_diff_staged", repo_path=str(root)),
        )
    assert "T21:00:00+09:00" in tokyo.text and wrong.is_error and "+hello" in staged.text
