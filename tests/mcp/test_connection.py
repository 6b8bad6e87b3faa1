"""The full agent's connection, on the SDK. tests/pairs compares it with the book's client."""

import asyncio
import subprocess
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from minicoder.full.common.process import Output
from minicoder.full.common.tool_lookup import find
from minicoder.full.mcp.connection import connect as open_connection
from minicoder.full.mcp.entry import Server
from minicoder.full.mcp.stdio import started
from minicoder.full.mcp.tools import hardened_tool, server_tools
from minicoder.full.providers.anthropic import anthropic_model
from minicoder.full.providers.choose import DEFAULT_MODEL
from minicoder.history import History
from minicoder.loop import Agent, run
from minicoder.messages import text, text_of
from minicoder.tool import Access
from mock_model import script
from tests.mcp.peers import RATES, alive, awkward, picture, pids, until
from tests.support import call, collect, use


@pytest.fixture
def log():
    return Output(4000)


@pytest.fixture
def connect(root, log):
    return lambda server: open_connection(server, root, log)


@pytest.fixture
def tools_of(connect):
    @asynccontextmanager
    async def opened(server):
        async with connect(server) as connection:
            yield await server_tools(connection)

    return opened


async def test_the_mock_finds_and_uses_the_chapters_server(tools_of, mock_model):
    async with tools_of(RATES) as tools:
        agent, history = Agent(anthropic_model(DEFAULT_MODEL), "You are a coding agent.", tools), History()
        await collect(run(agent, history, [text("Convert 20 EUR to USD")]))
        wrong = await use(tools, "mcp__rates__convert", amount=1, source="EUR", target="XXX")
    assert "20.00 EUR is 22.00 USD at the sample rates" in text_of(history.messages[-1]["content"])
    assert wrong.is_error and "GBP" in wrong.text


async def test_the_official_client_uses_the_chapters_server_in_both_eras():
    from mcp import Client, StdioServerParameters

    for mode, version in (("auto", "2026-07-28"), ("legacy", "2025-11-25")):
        async with Client(StdioServerParameters(command=RATES.command, args=RATES.args), mode=mode) as client:
            result = await client.call_tool("convert", {"amount": 2, "source": "EUR", "target": "JPY"})
            assert (client.protocol_version, "320.00 JPY" in result.content[0].text) == (version, True)


@pytest.mark.parametrize(("era", "version"), [("modern", "2026-07-28"), ("legacy", "2025-06-18")])
async def test_each_era_with_pages_noise_and_a_long_reply(connect, log, era, version):
    server = awkward(era, "noisy")
    async with connect(server) as connection:
        tools = await server_tools(connection)
        result = await use(tools, "mcp__odd__say", content=[text("é" * 100_000)])
        with pytest.raises(Exception, match="Method not found"):
            await connection.request("prompts/list", {})
    assert (connection.version, len(tools), result.text) == (version, 11, "é" * 100_000)
    assert len(str(log)) < 4100


async def test_awkward_names_schemas_and_images_pass_the_strict_api(tools_of, mock_model):
    async with tools_of(awkward()) as tools:
        long = next(tool.name for tool in tools if "xxx" in tool.name)
        assert (await use(tools, long)).text == f"ran {'x' * 70}"
        assert (await use(tools, "mcp__odd__admin_delete")).text == "ran admin.delete"
        assert find(tools, "mcp__odd__bare").access(call("bare")) == Access("external")
        agent, history = Agent(anthropic_model(DEFAULT_MODEL), "You are a coding agent.", tools), History()
        mock_model.script(script.call("mcp__odd__say", content=[picture()]), "A picture.")
        await collect(run(agent, history, [text("Show it.")]))
    assert history.messages[2]["content"][0]["content"][1]["source"]["data"] == picture()["data"]
    assert [exchange.status for exchange in mock_model.exchanges] == [200, 200]


async def test_a_malformed_or_oversized_answer_fails_the_call_at_once(tools_of, log, monkeypatch):
    monkeypatch.setattr("minicoder.full.mcp.stdio.MAX_MESSAGE_BYTES", 10_000)
    async with tools_of(awkward("legacy")) as tools:
        assert "malformed" in (await use(tools, "mcp__odd__say", raw=[1])).text
        result = await use(tools, "mcp__odd__say", content=[text("x" * 20_000)])
    assert result.is_error and "over 10,000 bytes" in str(log)


async def test_a_legacy_servers_ping_is_answered(tools_of):
    async with tools_of(awkward("legacy")) as tools:
        assert (await use(tools, "mcp__odd__ping_back")).text == "{}"


async def test_provider_keys_stay_behind_unless_named(tools_of, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "COLOUR"):
        monkeypatch.setenv(name, "ours")
    async with tools_of(awkward(env={"OPENAI_API_KEY": "named"})) as tools:
        for name, value in {
            "ANTHROPIC_API_KEY": "unset",
            "OPENAI_API_KEY": "named",
            "COLOUR": "ours",
        }.items():
            assert (await use(tools, "mcp__odd__variable", name=name)).text == value


async def test_death_fails_every_call(tools_of, log):
    async with tools_of(awkward()) as tools:
        await use(tools, "mcp__odd__fork")  # a child of the server's now holds the pipe open
        results = await asyncio.gather(use(tools, "mcp__odd__hang"), use(tools, "mcp__odd__die"))
        results.append(await use(tools, "mcp__odd__bare"))
    assert all(result.is_error and "closed the connection" in result.text for result in results)
    assert "out of cheese" in str(log)


async def test_a_call_that_times_out_tells_the_server(connect):
    async with connect(awkward()) as connection:
        hang = hardened_tool("hang", {"name": "hang"}, replace(connection, server=awkward(callSeconds=0.2)))
        result = await use([hang], "hang")
        assert result.is_error and "no answer in 0.2 seconds" in result.text
        assert (await use(await server_tools(connection), "mcp__odd__cancelled")).text == "1"


async def test_a_missing_program_is_named(connect):
    with pytest.raises(FileNotFoundError):
        async with connect(Server(name="gone", command="no-such-program")):
            pass


async def test_a_servers_children_end_with_it(tools_of, root):
    async with tools_of(awkward()) as tools:
        child = int((await use(tools, "mcp__odd__fork")).text)
        assert alive(child)
    await until(lambda: not any(map(alive, [child, *pids(root)])))


@pytest.mark.parametrize("ticks", range(5))
async def test_cancelling_in_the_middle_of_the_spawn_leaves_no_process(root, log, monkeypatch, ticks):
    monkeypatch.setattr("minicoder.full.mcp.stdio.GRACE_SECONDS", 0.05)
    spawned, popen = [], subprocess.Popen

    def spawn(*args, **options):
        spawned.append(popen(*args, **options))
        return spawned[-1]

    async def work():
        async with started(awkward("silent", "stubborn"), root, log):
            await asyncio.Event().wait()

    monkeypatch.setattr(subprocess, "Popen", spawn)
    task = asyncio.create_task(work())
    for _ in range(1 + ticks):
        await asyncio.sleep(0)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    servers = [each.pid for each in spawned]
    await until(lambda: not any(map(alive, servers)))


@pytest.mark.parametrize("habit", ["silent", "modern"])
async def test_cancelling_leaves_no_process(tools_of, root, monkeypatch, habit):
    monkeypatch.setattr("minicoder.full.mcp.stdio.GRACE_SECONDS", 0.05)

    async def work():
        async with tools_of(awkward(habit, "stubborn")) as tools:
            await use(tools, "mcp__odd__hang")

    task = asyncio.create_task(work())
    await until(lambda: pids(root) if habit == "silent" else (root / "hanging").exists())
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await until(lambda: not any(map(alive, pids(root))))
