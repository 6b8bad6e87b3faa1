import subprocess

import pytest

from minicoder.full.config.rule_text import parse_rule
from minicoder.full.config.settings import Settings
from minicoder.full.permissions.policy import Policy
from minicoder.tool import Access, Call


def outcome(decision):
    return {"ALLOW": "Allow", "DENY": "Deny"}.get(decision.verdict.name, "Confirm")


@pytest.fixture
def policy(root):
    """Makes a Policy. Its `on(tool, target)` gives the name of the decision."""

    def make(mode="default", trusted=False, **rules):
        parsed = {kind: [parse_rule(text) for text in texts] for kind, texts in rules.items()}
        made = Policy(root, Settings(trusted=trusted, mode=mode, **parsed))

        def on(tool, target="", verdict="", using=made):
            kind = {"Bash": "run", "Read": "read", "Grep": "read", "Write": "write", "Edit": "write"}[tool]
            access = Access(kind, target if kind == "run" else str(root / target))
            return outcome(using.decide(Call("id", tool, {}, verdict), access))

        made.on = on
        return made

    return make


@pytest.fixture
def git(root):
    def run(*arguments, cwd=root):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *who, *arguments], cwd=cwd, check=True, capture_output=True)

    run("init")
    return run
