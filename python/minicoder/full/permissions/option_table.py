"""The one table of options that are understood, and the parser that reads a command by it.

The table says what is safe, not what is dangerous: `sort -o` and `rg --pre` are simply not in it.
"""

import getopt
import os
import re
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Syntax:
    short: str = ""  # as getopt spells them: a colon follows one that takes a value
    long: str = ""  # with spaces between them: = follows one that takes a value
    whole: str = ""  # a pattern for options that getopt cannot describe, such as -20 or --color[=when]


@dataclass(frozen=True)
class Parsed:
    options: list[tuple[str, str]]
    operands: list[str]

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]


COLOR = r"--color(=\w+)?"
HISTORY = Syntax(
    "bn:pw",
    "all cached check decorate follow graph name-only name-status no-color no-merges numstat oneline patch "
    "reverse shortstat staged stat author= grep= max-count= since= until=",
    r"-\d+|-U\d+|--(date|format|pretty)=.*",
)
OPTIONS = {
    "cat": Syntax("AbeEnstTuv"),
    "cmp": Syntax("bls"),
    "cp": Syntax("fpv"),
    "cut": Syntax("b:c:d:f:s"),
    "diff": Syntax("bBiquwyU:", "brief"),
    "du": Syntax("achkmsd:", "max-depth="),
    "grep": Syntax(
        "abcEFhHiIlLnoPqrsvwxA:B:C:e:m:",
        "count extended-regexp files-with-matches fixed-strings ignore-case invert-match line-number "
        "exclude= exclude-dir= include=",
        rf"-\d+|{COLOR}",
    ),
    "head": Syntax("c:n:qv", "bytes= lines=", r"-\d+"),
    "jq": Syntax("acCejMnrRsS", "compact-output exit-status null-input raw-output slurp sort-keys tab"),
    "ls": Syntax("1aAdFghilnprRsStU", "all", COLOR),
    "mkdir": Syntax("pv", "parents"),
    "mv": Syntax("fnv"),
    "nl": Syntax("b:w:"),
    "realpath": Syntax(),
    "rg": Syntax(
        "cFiIlnNoPsSuUvwxA:B:C:e:g:m:t:T:",
        "count files files-with-matches fixed-strings hidden ignore-case line-number no-heading "
        "color= glob= type=",
    ),
    "rm": Syntax("dfrRv", "force recursive"),
    "rmdir": Syntax("v"),
    "sed": Syntax("e:Enr", "", r"-[Enr]*i"),  # whatever follows the i names a backup
    "sort": Syntax("bdfhnrsuVk:t:", "reverse unique"),
    "stat": Syntax("c:"),
    "tail": Syntax("c:n:qv", "bytes= lines=", r"-\d+"),
    "touch": Syntax("c"),
    "uniq": Syntax("cdiu"),
    "wc": Syntax("clLmw"),
    # These only read.
    "git blame": Syntax("L:w"),
    "git branch": Syntax("arv", "all list show-current"),
    "git config": Syntax("", "get"),
    "git diff": HISTORY,
    "git grep": Syntax("EFilnPwA:B:C:", "untracked"),
    "git log": HISTORY,
    "git ls-files": Syntax("cdmo", "exclude-standard others"),
    "git remote": Syntax("v"),
    "git rev-parse": Syntax("", "abbrev-ref is-inside-work-tree short show-toplevel verify"),
    "git show": HISTORY,
    "git stash": Syntax("m:q", "message= quiet"),
    "git status": Syntax("bs", "branch short", r"-u(no|all)?|--porcelain(=v[12])?"),
    "git tag": Syntax("l", "list"),
    # These change things, but show nothing of what a file holds.
    "git add": Syntax("AfnNuv", "all dry-run force intent-to-add update verbose"),
    "git checkout": Syntax("b:B:fqt", "detach force ours quiet theirs track"),
    "git cherry-pick": Syntax("nx", "abort continue no-commit skip"),
    "git commit": Syntax(
        "anqsSF:m:",
        "all allow-empty amend gpg-sign no-edit no-gpg-sign no-verify quiet reset-author signoff "
        "author= date= file= fixup= message= squash= trailer=",
    ),
    "git merge": Syntax("m:q", "abort continue ff-only no-commit no-edit no-ff quiet squash"),
    "git mv": Syntax("fv", "force"),
    "git pull": Syntax("q", "autostash ff-only no-edit no-rebase prune quiet rebase tags"),
    "git rebase": Syntax("q", "abort autosquash autostash continue quiet skip onto="),
    "git reset": Syntax("q", "hard mixed quiet soft"),
    "git restore": Syntax("qs:SW", "staged worktree source="),
    "git revert": Syntax("n", "abort continue no-commit no-edit"),
    "git rm": Syntax("fqr", "cached force quiet"),
    "git switch": Syntax("c:C:dqt", "detach quiet track create="),
}
OWN_PARSERS = ("git", "grep", "jq", "rg")  # on every system, these take options after operands too
WHOLE = "--whole="  # carries an option of that kind through getopt


def bsd() -> bool:
    return sys.platform == "darwin" or "bsd" in sys.platform


def parse_options(name: str, arguments: list[str]) -> Parsed | None:
    """None if the command is not in the table, or has an option that is not."""
    if name not in OPTIONS:
        return None
    syntax = OPTIONS[name]
    long = syntax.long.split()
    words = []
    for argument in arguments:
        if syntax.whole and re.fullmatch(syntax.whole, argument, re.DOTALL):
            words.append(WHOLE + argument)
        elif abbreviates(argument, [*long, "whole=="]):
            return None
        else:
            words.append(argument)
    try:
        found, operands = getopt.gnu_getopt(words, syntax.short, [*long, "whole="])
        _, after_first_operand = getopt.getopt(words, syntax.short, [*long, "whole="])
    except getopt.GetoptError:
        return None
    if order_matters(name) and any(re.match("-.", each) for each in after_first_operand[1:]):
        return None
    options = []
    for option, value in found:
        value = value.removeprefix(WHOLE)
        if option == "--whole":
            options.append((value, ""))
        else:
            options.append((option, value))
    return Parsed(options, [each.removeprefix(WHOLE) for each in operands])


def abbreviates(argument: str, long: list[str]) -> bool:
    """getopt would take `--pre` for `--pretty`, but the program may have a `--pre` of its own."""
    name = argument.removeprefix("--").partition("=")[0]
    if not argument.startswith("--") or argument == "--" or name in long or f"{name}=" in long:
        return False
    return any(each.startswith(name) for each in long)


def order_matters(name: str) -> bool:
    """Whether an option that comes after an operand might be taken for the name of a file."""
    if os.environ.get("POSIXLY_CORRECT"):
        return True
    return bsd() and name.split()[0] not in OWN_PARSERS
