import json
from pathlib import Path

import pytest

from minicoder.full.hooks.command import command_runner
from minicoder.full.hooks.dispatch import Hooks
from minicoder.full.hooks.section import read_hooks
from minicoder.full.tools.shell import find_shell


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def hooks_for(root, warnings):
    """`hooks_for(Stop="exit 2")`. A hook is a command, an answer to print, or settings with a type."""

    def action(hook):
        if isinstance(hook, str):
            return {"type": "command", "command": hook}
        return hook if "type" in hook else action(f"echo '{json.dumps(hook)}'")

    def build(matcher="", runners=None, **events):
        section = {
            event: [{"matcher": matcher, "hooks": list(map(action, each if type(each) is list else [each]))}]
            for event, each in events.items()
        }
        return Hooks(
            read_hooks(section, Path("settings.json")),
            {"command": command_runner(root, find_shell()), **(runners or {})},
            lambda: {"session_id": "s1", "cwd": str(root)},
            lambda rule, call, access: rule in access.target,
            warnings.append,
        )

    return build
