"""The book's MCP client, written by hand, and the full agent's, on the SDK, meet the same servers."""

import sys
from contextlib import asynccontextmanager

import pytest

from minicoder.full.common.process import Output
from minicoder.full.mcp.connection import connect
from minicoder.full.mcp.entry import Server
from minicoder.full.mcp.tools import server_tools
from minicoder.mcp.client import started
from minicoder.mcp.tools import as_tool, listed
from minicoder.messages import text
from tests.mcp.peers import RATES, alive, awkward, picture, pids, until
from tests.support import use


@asynccontextmanager
async def taught(server, root):
    async with started(server.model_dump(), root, root / "server.log") as client:
        await client.greet()
        specs = await listed(client.request, "tools/list", "tools")
        yield [as_tool(server.name, spec, client.request) for spec in specs]


@asynccontextmanager
async def full(server, root):
    async with connect(server, root, Output(4000)) as connection:
        yield await server_tools(connection)


both = pytest.mark.parametrize("tools_of", [taught, full])
TIME = Server(name="time", command=sys.executable, args=["-m", "mcp_server_time"])
NOON = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}


@pytest.mark.parametrize(
    ("server", "name", "arguments", "expected"),
    [
        (RATES, "mcp__rates__convert", {"amount": 2, "source": "EUR", "target": "JPY"}, "320.00 JPY"),
        (TIME, "mcp__time__convert_time", NOON, "T21:00:00+09:00"),
    ],
    ids=["the chapter's server", "a reference server"],
)
async def test_they_find_the_same_tools_and_get_the_same_answer(root, server, name, arguments, expected):
    found = []
    for tools_of in (taught, full):
        async with tools_of(server, root) as tools:
            found.append({tool.name: tool.spec() for tool in tools})
            assert expected in (await use(tools, name, **arguments)).text
            assert (await use(tools, name)).is_error
    assert found[0] == found[1]


@both
@pytest.mark.parametrize("era", ["modern", "legacy"])
async def test_each_era_with_pages_noise_odd_names_and_a_long_reply(root, tools_of, era):
    async with tools_of(awkward(era, "noisy"), root) as tools:
        assert len(tools) == 11 and not any("anyOf" in tool.schema for tool in tools)
        assert (await use(tools, "mcp__odd__say", content=[text("é" * 100_000)])).text == "é" * 100_000
        assert (await use(tools, "mcp__odd__admin_delete")).text == "ran admin.delete"
        if era == "legacy":
            assert (await use(tools, "mcp__odd__ping_back")).text == "{}"


@pytest.mark.parametrize(
    ("tools_of", "words", "images"), [(taught, "[Not shown: image]", 0), (full, "[Image 1", 1)]
)
async def test_a_picture_is_shown_or_said_to_be_left_out(root, tools_of, words, images):
    async with tools_of(awkward(), root) as tools:
        result = await use(tools, "mcp__odd__say", content=[picture()])
    assert result.text.startswith(words) and len(result.images) == images


@both
async def test_provider_keys_stay_behind_unless_named(root, tools_of, monkeypatch):
    expected = {"ANTHROPIC_API_KEY": "unset", "OPENAI_API_KEY": "named", "COLOUR": "ours"}
    for name in expected:
        monkeypatch.setenv(name, "ours")
    async with tools_of(awkward(env={"OPENAI_API_KEY": "named"}), root) as tools:
        for name, value in expected.items():
            assert (await use(tools, "mcp__odd__variable", name=name)).text == value


@both
async def test_death_fails_this_call_and_the_next(root, tools_of):
    async with tools_of(awkward(), root) as tools:
        for name in ("mcp__odd__die", "mcp__odd__bare"):
            result = await use(tools, name)
            assert result.is_error and "closed the connection" in result.text


@both
async def test_a_missing_program_is_named(root, tools_of):
    with pytest.raises(FileNotFoundError, match="no-such-program"):
        async with tools_of(Server(name="gone", command="no-such-program"), root):
            pass


@both
async def test_a_servers_children_end_with_it(root, tools_of):
    async with tools_of(awkward(), root) as tools:
        child = int((await use(tools, "mcp__odd__fork")).text)
        assert alive(child)
    await until(lambda: not any(map(alive, [child, *pids(root)])))
