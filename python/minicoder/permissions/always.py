"""A wider "always" for a project's everyday commands, whose arguments differ from one call to the next."""

import re

from minicoder.permissions.policy import Allow, Policy
from minicoder.permissions.rules import grants
from minicoder.settings import Rule
from minicoder.tool import Access, Call

# A list of what is routine. For `python *` or `git *`, one yes would allow nearly anything.
RUNNER = r"((uv|poetry|pdm|pipenv) run |bundle exec |npx |pnpm exec )?([\w./-]*/)?(python[\d.]* -m )?"
CHECKERS = (
    "pytest|unittest|ruff|mypy|pyright|black|isort|flake8|pylint|jest|vitest|mocha|ava|tape?|eslint|prettier"
    "|tsc|rspec|rubocop|phpunit|gofmt"
)
TASKS = (
    r"(npm|pnpm|yarn|bun) (test|run \w[\w:-]*)|node --test|git (add|commit|switch -c)"
    r"|(cargo|go|dotnet) (build|check|clippy|fmt|test|vet)"
)
ROUTINE = re.compile(rf"({RUNNER}({CHECKERS})|{TASKS})(?= |$)")


def widely(policy: Policy, tool: str, access: Access) -> list[Rule]:
    """A rule for each routine command, if those would settle the call. Otherwise, the usual one."""
    call, needs = Call("", tool, {}), policy.needs(access)
    doubts = [need for need in needs if not isinstance(policy.judge(tool, need, policy.mode, call), Allow)]
    found = [ROUTINE.match(need.target) for need in doubts if need.kind == "run"]
    rules = list(dict.fromkeys(Rule(tool, f"{each[0]} *") for each in found if each))
    settled = all(any(grants(rule, tool, need, "", policy.root) for rule in rules) for need in doubts)
    return rules if rules and settled else policy.suggest(tool, access)
