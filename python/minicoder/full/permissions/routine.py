"""A project's everyday commands: its tests, linters, formatters and builds."""

import os
import re

# For `python *` or `git *`, one yes would allow nearly anything, so each of these is narrower.
ENVIRONMENT = r"(uv|poetry|pdm|pipenv) run |bundle exec |npx |pnpm exec "
FOLDER = r"[\w./-]*/"
AS_MODULE = r"python[\d.]* -m "
RUNNER = rf"({ENVIRONMENT})?({FOLDER})?({AS_MODULE})?"
CHECKERS = (
    "pytest|unittest|ruff (check|format)|mypy|pyright|black|isort|flake8|pylint|jest|vitest|mocha|ava|tape?"
    "|eslint|prettier|tsc|rspec|rubocop|phpunit|gofmt"
)
TASKS = (
    r"(npm|pnpm|yarn|bun) (test|run \w[\w:-]*)|node --test|git (add|commit|switch -c)"
    r"|(cargo|go|dotnet) (build|check|clippy|fmt|test|vet)"
)
ROUTINE = re.compile(rf"({RUNNER}({CHECKERS})|{TASKS})(?= |$)")
# Few runs need these three, so they are compiled on first use.
FORMATTER = r"\b(ruff format|black|isort|(cargo|go) fmt)$"
FIXES = r"--(fix|fix-only|write|add-noqa|auto-?correct(-all)?)|-[waA]"
OUTPUT_OPTION = r"""(?ix)
    -o | --?(
        basetemp|debug|override-ini|trace|out|output|\w*profile
      | junit-?xml|log-junit|html|xml|report-log|(?!cov-)[\w-]*-report  # reports
      | [\w.-]*(out|output|log|info)-?file                              # as in --log-file
      | [\w.-]*(cache|coverage|declaration|out|output|results|target|te?mp)-?(dir|directory|location)
    )"""


def rewrites(start: str, arguments: list[str]) -> bool:
    """Whether the routine command that begins with `start` changes the files that it looks at."""
    if re.search(FORMATTER, start):
        return "--check" not in arguments and "--diff" not in arguments
    return any(re.fullmatch(FIXES, each) for each in arguments)


def outputs(arguments: list[str], cwd: str) -> list[str]:
    """Where its options tell it to write: pytest even empties the folder given to --basetemp."""
    places = []
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        option, equals, value = argument.partition("=")
        if re.match(r"-o[\w./]*[./=]", argument):
            option = "-o"
            value = argument[2:]
        elif not equals:
            value = following
        if option == "--cov-report":
            option = "--output"
            value = value.partition(":")[2].replace("skip-covered", "")
        path = value.rpartition("=")[2]  # as in `-o cache_dir=x`
        if not path or path == "/dev/null":
            continue
        # Nobody can list every option, so any that points out of the folder counts too.
        if re.fullmatch(OUTPUT_OPTION, option) or (option.startswith("--") and leaves(path, cwd)):
            places.append(path)
    return places


def leaves(path: str, cwd: str) -> bool:
    folder = os.path.join(os.path.realpath(cwd), "")
    return not os.path.join(os.path.realpath(os.path.join(cwd, path)), "").startswith(folder)
