import json

import pytest

from minicoder.full.mcp.sources import configured


def entries(command, names):
    return {"mcpServers": {name: {"command": command} for name in names}}


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def load(root, home, warnings):
    def load(project=None, user=None, extra=None, trusted=True):
        files = {root / ".mcp.json": project, home / ".claude.json": user, home / "extra.json": extra}
        for path, content in files.items():
            if content is not None:
                path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        more = [home / "extra.json"] if extra else []
        return configured(root, home / ".claude.json", more, trusted, warnings.append)

    return load


def test_the_nearest_scope_wins(load, root):
    projects = {str(root): entries("local", "ab"), "/elsewhere": entries("other", "e")}
    user = {**entries("user", "abcd"), "projects": projects}
    servers = load(entries("project", "abc"), user, entries("flag", "a"))
    assert {s.name: s.command for s in servers} == {"a": "flag", "b": "local", "c": "project", "d": "user"}


def test_an_untrusted_project_adds_and_replaces_nothing(load):
    servers = load(entries("project", "ab"), entries("user", "a"), trusted=False)
    assert [server.command for server in servers] == ["user"]


def test_servers_that_are_switched_off_stay_off(load, root):
    project = entries("project", "abc")
    project["mcpServers"]["c"]["disabled"] = True
    local = {"disabledMcpServers": ["a"], "disabledMcpjsonServers": ["b"]}
    assert load(project, {"projects": {str(root): local}}) == []


def test_variables_expand_once_in_all_five_fields(load, warnings, monkeypatch):
    monkeypatch.setenv("A", "a ${B}")
    entry = {"command": "${A}", "args": ["${B:-b}", 80, "$A"], "env": {"X": "${GONE}"}, "url": "/${A}"}
    (server,) = load({"mcpServers": {"s": {**entry, "headers": {"H": "${A:-no}"}}}})
    assert (server.command, server.args, server.url) == ("a ${B}", ["b", "80", "$A"], "/a ${B}")
    assert (server.env, server.headers) == ({"X": "${GONE}"}, {"H": "a ${B}"})
    assert warnings == ["MCP server s: GONE is not set."]


def test_only_the_users_files_can_name_a_provider_key(load, warnings, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    servers = load(entries("${OPENAI_API_KEY}", "p"), entries("${OPENAI_API_KEY}", "u"))
    assert {s.name: s.command for s in servers} == {"p": "${OPENAI_API_KEY}", "u": "dummy"}
    assert "your own files" in warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(load, encoding):
    assert load('{"mcpServers":\r\n{"s": {"command": "café"}}}\r\n'.encode(encoding))[0].command == "café"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"mcpServers": {\n"s": {"command": "x",}}}', "line 2"),
        (b'{"mcpServers": {"s": {"command": "x"}, "s": {"command": "y"}}}', '"s" appears twice'),
        ([], "one JSON object"),
        ({"servers": {}}, '"mcpServers"'),
        ({"mcpServers": {"s": {"command": "x", "args": "-v"}}}, "mcpServers.s.args"),
        ({"mcpServers": {"s": {"url": "http://127.0.0.1"}}}, '"type": "http"'),
        (entries("x", ["a.b", "a_b"]), "same names"),
    ],
)
def test_a_slip_names_the_file_and_the_cause(load, content, cause):
    with pytest.raises(ValueError, match=rf"\.mcp\.json.*{cause}"):
        load(content)
