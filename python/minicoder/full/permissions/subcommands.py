"""To a rule that forbids, `git -C src push` is `git push`, and `npm --prefix x publish` is `npm publish`."""

import os

MAX_OPTION_WORDS = 64  # before a subcommand
GIT_VALUED = (
    "-C",
    "-c",
    "--attr-source",
    "--config-env",
    "--git-dir",
    "--namespace",
    "--shallow-file",
    "--super-prefix",
    "--work-tree",
)


def without_options(words: list[str]) -> list[list[str]]:
    """What the command may be, less the options before its subcommand and before that one's own."""
    if not words:
        return []
    program = os.path.basename(words[0])
    arguments = words[1:]
    forms = []
    for first in subcommand_places(program, arguments):
        name, *rest = arguments[first:]
        forms.append([program, name, *rest])
        for second in subcommand_places(name, rest):  # as in `docker compose -f x.yml down`
            if second > 0:
                forms.append([program, name, *rest[second:]])
    return forms


def subcommand_places(program: str, arguments: list[str]) -> list[int]:
    """Where the first operand may be. Except for git, we cannot know which options take a value."""
    places = []
    previous = ""
    for index, word in enumerate(arguments[:MAX_OPTION_WORDS]):
        if program == "git" and previous in GIT_VALUED:
            previous = ""
            continue
        if not word.startswith(("-", "+")):  # + as in `cargo +nightly publish`
            places.append(index)
            may_be_value = program != "git" and previous.startswith("-") and "=" not in previous
            if not may_be_value:
                break
        previous = word
    return places


def hides_subcommand(words: list[str]) -> bool:
    """Whether it makes up a name for one, as `git -c alias.x=push x` does, or has it too far along."""
    program = os.path.basename(words[0])
    arguments = words[1:]
    places = subcommand_places(program, arguments)
    if len(arguments) > MAX_OPTION_WORDS and (not places or places[-1] >= MAX_OPTION_WORDS - 2):
        return True
    if program != "git" or not places:
        return False
    return any("alias." in each.lower() for each in arguments[: places[0]])
