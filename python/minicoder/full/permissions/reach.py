"""Which files a command that is not understood could reach, beyond those that it is known to open."""

import os
import re
from dataclasses import replace
from functools import partial

from minicoder.full.permissions import git
from minicoder.full.permissions.expansion import located
from minicoder.full.permissions.launchers import LAUNCHERS
from minicoder.full.permissions.listings import history_files, source_files, tracked_files
from minicoder.full.permissions.needs import MAX_FILES, Need, Reach, real
from minicoder.full.permissions.option_table import parse_options
from minicoder.full.permissions.routine import ROUTINE, rewrites

# An option or a script can send these to files that the line never names.
ROAMERS = {
    *("ack", "ag", "diff", "egrep", "fd", "fgrep", "find", "git", "grep", "jq", "patch", "rg", "rgrep"),
    *("gsed", "sed", "sort", "tar", "unzip", "wc", "xargs"),
}
AWKS = ("awk", "gawk", "mawk", "nawk")
# An awk program that opens or runs something, or an option that loads another.
AWK_ROAMS = re.compile(r"getline|system|ARGV|@|print.*[>|]|^-[fEi]|^--", re.DOTALL)
# These show no file's contents.
NAMES_ONLY = ("basename", "cd", "dirname", "du", "echo", "ls", "printf", "realpath", "stat", "test", "which")
# With any options, these neither show nor change a file in the working tree.
GIT_RECORDS = ("branch", "describe", "fetch", "init", "ls-remote", "merge-base", "push", "remote", "tag")
GIT_RUNS = ("--exec", "--rec", "--upl")  # however they are shortened, these name a program to run
STASH_ACTIONS = ("apply", "drop", "pop", "push")


def reaches(words: list[str], cwd: str, trusted: str | None) -> list[Reach]:
    program = os.path.basename(words[0]).removesuffix(".exe")
    arguments = words[1:]
    if program == "git":
        return git_reaches(arguments, cwd, trusted)
    routine = ROUTINE.match(" ".join(words))
    if routine and rewrites(routine[0], arguments):
        return [Reach("write", partial(source_files, existing(arguments, cwd) or [cwd], cwd))]
    if routine or program in NAMES_ONLY:
        return []
    if roams(program, arguments):
        return anywhere(cwd, existing(arguments, cwd))
    files = partial(mentioned_files, arguments, cwd)
    return [Reach("read", files), Reach("write", files)]


def roams(program: str, arguments: list[str]) -> bool:
    if program in AWKS:
        return any(AWK_ROAMS.search(each) for each in arguments)
    if program in LAUNCHERS and any(os.path.basename(each) in (*ROAMERS, *AWKS) for each in arguments):
        return True
    return program in ROAMERS


def anywhere(cwd: str, named: list[str]) -> list[Reach]:
    files = partial(everything_in, [git.repository(cwd) or cwd, *named])
    return [Reach("read", files, unbounded=True), Reach("write", files, unbounded=True)]


def across_project(need: Need, root: str) -> Need:
    """A command that might go anywhere can reach all of the project, wherever in it the shell is."""
    if not any(reach.unbounded for reach in need.reaches):
        return need
    return replace(need, reaches=(*need.reaches, *anywhere(root, [])))


def git_reaches(arguments: list[str], cwd: str, trusted: str | None) -> list[Reach]:
    while arguments[:1] == ["-C"] and len(arguments) > 2:
        cwd = real(located(cwd, arguments[1]))
        arguments = arguments[2:]
    name, *rest = git.subcommand(arguments)
    if name in GIT_RECORDS and not any(each.startswith(GIT_RUNS) for each in rest):
        return []
    parsed = parse_options(f"git {name}", rest)
    shows = name == "blame" or git.shows_contents(arguments)
    if name == "stash" and parsed and parsed.operands:
        shows = parsed.operands[0] not in (*STASH_ACTIONS, "list")
    if parsed is None or shows:
        history = Reach("read", partial(history_files, cwd, trusted))
        return [*anywhere(cwd, existing(rest, cwd)), history]
    if name in ("add", "commit", "config") or git.only_reads(name, parsed):
        return []
    new_branch = name in ("checkout", "switch") and parsed.has("-b", "-c", "--create")
    if new_branch and not parsed.operands and not parsed.has("-f", "--force"):
        return []
    paths = parsed.operands if name in ("mv", "restore", "rm") else []
    return [Reach("write", partial(tracked_files, paths, cwd, trusted))]


def existing(arguments: list[str], cwd: str) -> list[str]:
    """The arguments, and the values of options, that name something."""
    values = [each.rpartition("=")[2] for each in arguments]
    return [located(cwd, each) for each in values if each and os.path.lexists(located(cwd, each))]


def mentioned_files(arguments: list[str], cwd: str) -> list[str] | None:
    """All that is under a folder that it names, and any path inside an argument, such as a script."""
    files = everything_in(existing(arguments, cwd))
    if files is None:
        return None
    for argument in arguments:
        pieces = re.findall(r"[\w./~-]+", argument)
        if re.match(r"-\w.", argument):
            pieces.append(argument[2:])  # as in -fFILE
        for piece in pieces:
            path = located(cwd, os.path.expanduser(piece))
            new_file = "/" in piece and os.path.isdir(os.path.dirname(path))
            if new_file or os.path.isfile(path):
                files.append(path)
    return files


def everything_in(paths: list[str]) -> list[str] | None:
    """Folders are listed too, since a command could put a new file in one. None if there are too many."""
    found = list(paths)
    for top in dict.fromkeys(map(real, paths)):
        for folder, folders, files in os.walk(top):
            found += [os.path.join(folder, name) for name in (*folders, *files)]
            if ".git" in folders:
                folders.remove(".git")
            if len(found) > MAX_FILES:
                return None
    return found
