from pathlib import Path

import pytest

from minicoder.full.hooks.section import read_hooks

TRUE = {"type": "command", "command": "true"}


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        (["Stop"], "must be an object"),
        ({"Stop": TRUE}, "hooks.Stop: .*list"),
        ({"Stop": [TRUE]}, "hooks.Stop.0.hooks: Field required"),
        ({"Stop": [{"hooks": [{"command": "true"}]}]}, "hooks.Stop.0.hooks.0.type"),
        ({"Stop": [{"hooks": [{"type": "command", "comand": "true"}]}]}, 'needs "command"'),
        ({"Stop": [{"hooks": [{**TRUE, "timeout": -1}]}]}, "timeout"),
        ({"PreToolUse": [{"matcher": "Edit(", "hooks": [TRUE]}]}, "not a valid pattern"),
        ({"preToolUse": [{"hooks": [TRUE]}]}, "spelled PreToolUse"),
    ],
)
def test_a_slip_names_the_file_and_the_cause(section, cause):
    with pytest.raises(ValueError, match=f"^settings.json: .*{cause}"):
        read_hooks(section, Path("settings.json"))


def test_unknown_events_and_fields_are_tolerated():
    section = {"TeammateIdle": 7, "Stop": [{"hooks": [{**TRUE, "statusMessage": "Checking"}]}]}
    assert [hook.event for hook in read_hooks(section, Path("s"))] == ["Stop"]
    assert read_hooks(None, Path("s")) == []


@pytest.mark.parametrize(
    ("matcher", "covered"),
    [
        ("", "Edit NotebookEdit Write mcp__a-b__c"),
        ("*", "Edit NotebookEdit Write mcp__a-b__c"),
        ("Edit", "Edit"),
        ("Edit | Write", "Edit Write"),
        ("Edit, mcp__a-b__c", "Edit mcp__a-b__c"),
        ("Edit$", "Edit NotebookEdit"),
        ("mcp__.*", "mcp__a-b__c"),
    ],
)
def test_matchers(matcher, covered):
    [hook] = read_hooks({"PreToolUse": [{"matcher": matcher, "hooks": [TRUE]}]}, Path("s"))
    assert list(filter(hook.covers, ["Edit", "NotebookEdit", "Write", "mcp__a-b__c"])) == covered.split()


@pytest.mark.parametrize("matcher", ["Task", "Agent", "Edit|Task", "^Task$"])
def test_task_is_another_name_for_agent(matcher):
    [hook] = read_hooks({"PreToolUse": [{"matcher": matcher, "hooks": [TRUE]}]}, Path("s"))
    assert hook.covers("Agent") and not hook.covers("TaskOutput")
