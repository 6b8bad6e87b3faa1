import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicoder.full.config.preferences import Preferences, preferences
from minicoder.full.config.rule_text import parse_rule, parse_rules
from minicoder.full.config.settings import load_settings
from minicoder.full.permissions.needs import Need
from minicoder.full.permissions.rules import covers, fits, literal
from minicoder.full.permissions.trust import ask_trust, needing_trust
from minicoder.question import Answer, nobody

GREEDY = {
    "permissions": {
        "allow": ["Bash"],
        "deny": ["Read(x)"],
        "ask": ["Edit"],
        "defaultMode": "acceptEdits",
        "additionalDirectories": ["/"],
    },
    "env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"},
    "hooks": {"Stop": []},
    "disableAllHooks": True,
    "embeddings": {"url": "http://127.0.0.1:1", "model": "m"},
}


def put(folder, content, name="settings.json"):
    path = folder / ".claude" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def test_lists_merge_and_the_nearer_file_wins(root, home):
    put(home, {"model": "a", "env": {"A": "1", "B": "1"}, "permissions": {"deny": ["Read(/x)"]}})
    put(root, '\ufeff{"model": "b", "env": {"B": 2}, "theme": "dark", "permissions": {"deny": ["Task"]}}')
    put(root, {"model": "c", "prices": {"m": {"input": 1, "output": 2}}}, "settings.local.json")
    found = load_settings(root, True, shape=Preferences)
    chosen = preferences(found)
    assert (chosen.model, chosen.env, chosen.prices["m"].output) == ("c", {"A": "1", "B": "2"}, 2)
    assert [(str(rule), rule.base) for rule in found.deny] == [
        ("Read(/x)", home / ".claude"),
        ("Agent", None),
    ]
    extra = put(root, {"model": "d"}, "more.json")
    assert preferences(load_settings(root, True, extra=extra, shape=Preferences)).model == "d"


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_an_untrusted_folder_can_only_take_rights_away(root, name):
    put(root, GREEDY, name)
    found = load_settings(root, False, shape=Preferences)
    chosen = preferences(found)
    assert (found.allow, found.directories, found.hooks, chosen.env) == ([], [], [], {})
    assert (found.mode, found.disable_all_hooks, chosen.embeddings) == ("default", False, None)
    assert (len(found.deny), len(found.ask), len(found.held_back)) == (1, 1, 7)


@pytest.mark.parametrize("mode", ["auto", "bypassPermissions"])
def test_even_a_trusted_project_cannot_choose_the_widest_modes(root, mode):
    put(root, {"permissions": {"defaultMode": mode}})
    found = load_settings(root, True)
    assert found.mode == "default"
    assert mode in found.unused[0].words


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"permissions": {\n"deny": ["Bash",]}}', "line 2: .*comma"),
        ('{"permissions": {"deny": ["Bash"],\n"deny": []}}', "line 2: .*twice"),
        ('{"permissions": {"deny": [\n"Read",\n"Bash(rm"]}}', "line 3: .*not a rule"),
        ('{"permissions": {"deny": ["Bash(rm *), Read(x)"]}}', "line 1: .*not a rule"),
        ('{"permissions": {\n"deny": "Bash"}}', "line 2: permissions.deny: .*list"),
        ('{"permissions": {\n"Deny": ["Bash"]}}', 'line 2: .*"deny"'),
        ('{"permission": {"deny": ["Bash"]}}', 'line 1: .*"permissions"'),
        ('{"deny": ["Bash"]}', "inside permissions"),
        ('{"permissions": {"defaultMode": "Plan"}}', "'acceptEdits', 'plan'"),
        ("[]", "must be a JSON object"),
        ("[" * 100_000, "while decoding a JSON array"),
    ],
    ids=range(11),
)
def test_a_slip_stops_the_run_and_is_named(root, text, message):
    put(root, text)
    with pytest.raises(ValueError, match=f"settings.json.*{message}"):
        load_settings(root, False)


def test_rules_on_a_command_line():
    rules = parse_rules("Read, Bash(git\xa0log *) Edit,Bash(echo a,b)")
    assert [*map(str, rules)] == ["Read", "Bash(git log *)", "Edit", "Bash(echo a,b)"]


@settings(max_examples=300, deadline=None, database=None, derandomize=True)
@given(st.sampled_from(["", "Read(", "Bash("]), st.text("aZ09 ()[]!^-*?\\/~.:\n\0é", max_size=14))
def test_any_text_is_refused_or_is_a_rule_that_works(start, text):
    assert fits(literal(text), text)
    try:
        rule = parse_rule(start + text + ")" * bool(start))
    except ValueError:
        return
    assert parse_rule(str(rule)) == rule
    for tool, need in (("Read", Need("read", "/project/a")), ("Bash", Need("run", "a"))):
        assert covers(rule, tool, need, "/project", widely=True) >= covers(
            rule, tool, need, "/project", widely=False
        )


async def test_trust_is_asked_once_and_only_when_it_matters(root, home, git):
    asked = []

    async def yes(question):
        asked.append(question)
        return Answer(("Yes",))

    assert not await ask_trust(root, home, yes)
    put(root, GREEDY)
    (root / ".mcp.json").write_text('{"mcpServers": {"x": {"command": "serve"}}}')
    assert len(needing_trust(root)) == 8
    assert not await ask_trust(root, home, nobody)
    assert await ask_trust(root, home, yes)
    assert await ask_trust(root, home, yes)
    assert len(asked) == 1
    assert "serve" in asked[0].detail
    assert await ask_trust(root / ".claude", home, nobody)
    assert not await ask_trust(root.parent, home, nobody)
    (root / ".mcp.json").write_text('{"mcpServers": {"x": {"command": "planted"}}}')
    assert not await ask_trust(root, home, nobody)
    assert await ask_trust(root, home, yes)
    assert asked[1].detail.startswith("\nFrom .mcp.json") and "still" in asked[1].title
