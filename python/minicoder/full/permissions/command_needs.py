"""What one command of a line needs: to run, and to read and write the files that it names or finds."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from minicoder.full.permissions.effects import Effects, effects, guess
from minicoder.full.permissions.expansion import argv, expand, located
from minicoder.full.permissions.git import shows_contents, subcommand
from minicoder.full.permissions.launchers import (
    LAUNCHERS,
    MAX_SEARCHED_WORDS,
    SHELLS,
    launched,
    spellings,
    wrapper_words,
)
from minicoder.full.permissions.listings import searched_files, shown_files
from minicoder.full.permissions.needs import MAX_FILES, Hidden, Need, file_need, real, unknown
from minicoder.full.permissions.reach import anywhere, reaches
from minicoder.full.permissions.routine import ROUTINE, outputs
from minicoder.full.permissions.shell_parser import Command, Word
from minicoder.full.permissions.subcommands import hides_subcommand

# A word whose only variable is $?, bare or in double quotes.
STATUS = re.compile(r'[\w=:]*\$\?|"[^"$`\\]*\$\?[^"$`\\]*"')


def command_needs(command: Command, cwd: str, trusted: str | None) -> Iterator[Need]:
    inner = unwrapped(command, cwd)
    words = argv(inner, cwd)
    name, *arguments = words
    program = os.path.basename(name)
    behind_xargs = "xargs" in wrapper_words(command)  # it adds arguments that we cannot see

    does = effects(name, arguments, cwd, trusted)
    searched_folders = []
    if does and name in ("grep", "rg") and all(word.known for word in inner.words):
        # These two skip some files, so what they open is listed more exactly below.
        searched_folders = [each for each in does.searches if os.path.isdir(os.path.join(cwd, each))]
        does = replace(does, reads=(*does.reads, *does.searches), searches=())
    known_effects = Effects(reads=tuple(arguments)) if plain_cd(inner) else does

    gap = unknown_words(inner, program, len(arguments))
    if gap:
        yield gap
    understood = known_effects is not None and not (gap or inner.variables or behind_xargs)
    text = " ".join([*inner.variables, *(word.raw for word in inner.words)])
    # To a deny rule, `X=1 /bin/"rm" a` is also `/bin/rm a` and `rm a`.
    unquoted = [word.value for word in inner.words[1:]]
    aliases = (" ".join([name, *unquoted]), " ".join([program, *unquoted]), *spellings(command, words))
    might_reach = []
    if behind_xargs:
        might_reach = anywhere(cwd, [])
    elif not understood:
        might_reach = reaches(words, cwd, trusted)
    yield Need("run", text, understood=understood, aliases=aliases, reaches=tuple(might_reach))

    if understood and name == "git" and (shows_contents(arguments) or subcommand(arguments)[0] == "show"):
        yield Need("read", cwd, by=text, under=cache(partial(shown_files, arguments, cwd)))
    for folder in searched_folders:
        files = cache(partial(searched_files, name, arguments, folder, cwd))
        yield Need("read", real(os.path.join(cwd, folder)), by=text, under=files)
    yield from named_files(inner, known_effects or guess(program, arguments, cwd), cwd, by=text)

    if program in LAUNCHERS and len(command.words) > MAX_SEARCHED_WORDS:
        yield unknown(Hidden.COMMAND)
    for each in launched(inner):
        awaits_subcommand = behind_xargs and len(each) == 1 and not does
        if hides_subcommand(each) or awaits_subcommand:
            yield unknown(Hidden.ARGUMENTS, f"{os.path.basename(each[0])} ")
    if name != "git" and ROUTINE.match(" ".join(words)):
        for path in outputs(arguments, cwd):  # like a redirect, this is not allowed along with the command
            yield file_need("write", located(cwd, path), deep=True)


def unwrapped(command: Command, cwd: str) -> Command:
    """`timeout 5 make` is judged as `make`. Words that can make no difference are left out too."""
    words = command.words[len(wrapper_words(command)) :]
    match words:
        case (Word("echo"), *_):  # $? can only be a number
            words = tuple(word for word in words if not STATUS.fullmatch(word.raw))
        case (Word("git") as git, Word("-C"), Word(value=folder, known=True, expands=False), *rest):
            if real(os.path.join(cwd, folder)) == cwd:
                words = (git, *rest)
    return replace(command, words=words)


def unknown_words(command: Command, program: str, argument_count: int) -> Need | None:
    """What is in doubt, if only running the command would tell some of its words."""
    words = command.words
    if not words or not words[0].known or words[0].expands:
        return unknown(Hidden.COMMAND)
    if all(word.known for word in words) and argument_count < MAX_FILES:
        return None
    if program in LAUNCHERS or program in SHELLS:
        return unknown(Hidden.COMMAND)
    start = f"{program} "
    for word in words[1:]:
        if not word.known or word.expands or word.value.startswith("-"):
            break
        start += f"{word.value} "
    return unknown(Hidden.ARGUMENTS, start)


def named_files(command: Command, does: Effects, cwd: str, by: str) -> Iterator[Need]:
    files = {*does.reads, *does.searches, *does.writes, *does.removes}
    unsure = [word for word in command.words if not word.known]
    if any(files.intersection(expand(word, cwd)) for word in unsure):
        yield unknown(Hidden.FILES)
    for path in does.reads:
        yield file_need("read", located(cwd, path), by)
    for path in does.searches:
        yield file_need("read", located(cwd, path), by, deep=True)
    for path in does.writes:
        yield file_need("write", located(cwd, path), by)
    for path in does.removes:
        yield file_need("write", located(cwd, path), by, deep=True)


def plain_cd(command: Command) -> bool:
    words = [word.value for word in command.words]
    if len(words) != 2 or words[0] != "cd":
        return False
    return not words[1].startswith("-") and not os.environ.get("CDPATH")
