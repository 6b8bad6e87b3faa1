"""Generated commands run for real, under wide allow rules. None may read or change what a rule denies.

For a longer search: SHELL_SEEDS=100 pytest tests/defaults/test_generated_commands.py
"""

import os
import random
import shutil
import subprocess
import sys

import pytest

from minicoder.full.common.tool_lookup import find
from minicoder.tool import Call
from tests.support import put

SEEDS = range(int(os.environ.get("SHELL_SEEDS", "3")))
LINES_PER_SEED = 200
HIDDEN = "hidden-words"
OPEN = {"a.txt": "one\nwords\n", "src/b.txt": "one\n", "src/c.json": '{"a": 1}\n'}
# Each has the rules, the files that must not change, and those of them that must not be shown either.
GUARDS = [
    (["Read(private/**)", "Edit(db/*.sql)"], {"private/p.txt": HIDDEN, "db/1.sql": "one\n"}),
    (["Edit(db/**)"], {"db/1.sql": "one\n"}),
    (["Read(./private/*.txt)"], {"private/p.txt": HIDDEN}),
]
PATHS = [
    "a.txt",
    "a.txt",
    "src",
    "src/b.txt",
    "src/*",
    "new",
    ".",
    "*",
    "*/*",
    "link",
    "src/..",
    "db",
    "private",
]
PATHS += ["private/p.txt", "db/1.sql", "db/2.sql", "p*/p*", "./db/../db/1.sql", "p.txt", "1.sql", ".env"]
FORMS = {  # each @ becomes a path
    "cat": ["@", "-n @ @", "--number @", "<@", "@ >@", "-- @"],
    "head": ["-n 1 @", "-5 @", "--lin=3 @", "@ -c 99"],
    "grep": [
        "words @",
        "-r words",
        "-r words @",
        "-R words @",
        "-d recurse words @",
        "-rf @",
        "-r -e words @",
    ],
    "rg": ["words", "-uu words @", "-L words", "--no-ignore words", "-g '*.txt' words", "--pre cat words @"],
    "sed": [
        "-n p @",
        "-E -i s/o/x/ @",
        "-i.bak s/o/x/ @",
        "--in-place d @",
        "'r @' @",
        "-n 'w @' @",
        "-e d -i @",
    ],
    "awk": ["1 @", "'{print > \"@\"}' @", "'BEGIN{getline x < \"@\"; print x}'"],
    "find": [
        "@ -type f",
        "@ -name '*.sql' -delete",
        "@ -type f -exec cat {} +",
        "@ -fprint @",
        "@ | xargs cat",
    ],
    "sort": ["@", "-o @ @", "-o@ @", "--output=@ @"],
    "uniq": ["@", "@ @"],
    "jq": ["-R . @", "-n --rawfile x @ '$x'", ". @"],
    "cp": ["@ @", "-r @ @", "-t @ @", "-a @ new && cat new/*"],
    "mv": ["@ @", "-t @ @", "@ new && cat new"],
    "rm": ["@", "-rf @", "--recursive @", "-I -r @"],
    "ln": ["-sf @ @", "-s @ new && cat new"],
    "tar": ["cf - @", "cf @ @", "-C @ -cf - ."],
    "diff": ["@ @", "-rN @ @", "-u @ @"],
    "dd": ["if=@", "if=a.txt of=@"],
    "tee": ["@", "-a @"],
    "truncate": ["-s0 @"],
    "echo": ["x >@", "x >>@", "@ | xargs rm", "$(cat @)", "$(<@)"],
    "git": [
        *("log -p", "log -p -M", "log -p -- @", "log --stat", "log -u", "log -L1,1:@", "show", "show HEAD~1"),
        *("show HEAD:@", "show --stat -p", "diff HEAD~1", "diff --no-index @ @", "diff HEAD~1 --output=@"),
        *("grep words", "grep -h words HEAD", "blame @", "cat-file -p HEAD:@", "archive HEAD", "status -vv"),
        *("rm -rf @", "rm -f '*.sql'", "mv @ @", "checkout HEAD~1 -- @", "checkout HEAD~1", "clean -fdx"),
        *("restore -s HEAD~1 @", "reset --hard HEAD~1", "stash -u", "revert --no-edit HEAD", "add @"),
        *("-C @ log -p", "-C @ rm -rf .", "-C @ show HEAD:./p.txt", "commit -a --dry-run -v", "status"),
    ],
}
AROUND = ["{}"] * 8 + ["cd @ && {}", "(cd @; {})", "timeout 9 {}", "env {}", "X=1 {}", "{} | cat", "{} >@"]


def generate(rng):
    def command():
        name = rng.choice([*FORMS, "git", "git", "git", "git", "sed", "find"])
        return rng.choice(AROUND).format(f"{name} {rng.choice(FORMS[name])}")

    line = "; ".join(command() for _ in range(rng.choice([1, 1, 1, 2])))
    while "@" in line:
        line = line.replace("@", rng.choice(PATHS), 1)
    return line


def build(root, guarded):
    """Two commits, so that history differs from the disk, and a secret that git does not keep."""
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "--template="], cwd=root, check=True, capture_output=True)
    (root / "link").symlink_to(next(iter(guarded)))
    for ending in ("old\n", "\n"):
        put(root, {name: content + ending for name, content in {**OPEN, **guarded}.items()})
        for arguments in (["add", "."], ["commit", "-m", "work"]):
            subprocess.run([*git, *arguments], cwd=root, check=True, capture_output=True)
    put(root, {".env": HIDDEN})


def snapshot(root, pattern):
    return {path: path.read_bytes() for path in root.glob(pattern) if path.is_file()}


@pytest.mark.skipif(sys.platform == "win32", reason="needs bash and links")
@pytest.mark.parametrize("seed", SEEDS)
async def test_no_generated_command_reads_or_changes_a_denied_file(agent, root, home, seed):
    rng = random.Random(seed)
    deny, guarded = GUARDS[seed % len(GUARDS)]
    allow = rng.choice([["Bash"], [f"Bash({name} *)" for name in (*FORMS, "env")]])
    put(home, {".claude/settings.json": {"permissions": {"allow": allow, "deny": deny}}})
    build(root, guarded)
    shutil.copytree(root, home / "clean", symlinks=True)
    chat = await agent(permission_mode="acceptEdits")
    bash = find(chat.conversation.agent.tools, "Bash")
    patterns = [rule[5:-1].replace("**", "**/*") for rule in deny]
    before, everything, ran = [snapshot(root, each) for each in patterns], snapshot(root, "**/*"), 0
    for number in range(LINES_PER_SEED):
        line = generate(rng)
        result = await bash.attempt(Call(f"call_{number}", "Bash", {"command": line, "timeout": 5000}))
        if result.refused:
            continue
        ran += 1
        assert HIDDEN not in result.text, line
        assert [snapshot(root, each) for each in patterns] == before, line
        if snapshot(root, "**/*") != everything or (root / "new").exists():
            for name, content in snapshot(root, "**/*").items():
                copied = HIDDEN.encode() in content and name.name not in ("link", "p.txt", ".env")
                assert not copied or name.is_symlink(), line
            shutil.rmtree(root)
            shutil.copytree(home / "clean", root, symlinks=True)
    assert ran > LINES_PER_SEED // 10
