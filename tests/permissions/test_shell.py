import random
import subprocess
import sys

import pytest

from minicoder.full.config.settings import Settings
from minicoder.full.permissions.policy import Policy
from minicoder.tool import Access
from tests.support import put

HARMLESS = [
    *(r"sed -n '/^class [A-Z]\w/,/^$/p;3,+2p' a", "git -C . status", "git grep -nw x", "git stash list"),
    *("git config user.name", "python --version"),
    *("sleep 1 && echo done", "git status", "ls", "ls -la *.txt", "cat a 2>/dev/null | head -n 3 | wc -l"),
    *("sed -n '1,5p' a", "find . -name '*.py' -type f", "(cd sub; pwd) # look", 'grep -n "a b$" a 2>&1'),
    *("git diff HEAD~1", "sort a | uniq -c", "ls \\\n  -l", "echo 'a > b; $(c)'", "printf '%s\\n' a"),
    *('ls; echo "exit: $?"', "grep -r x --include '*.py' .", "cat <<'E' | wc -l\n$(touch b)\nE"),
    "echo \"$(cat <<'E'\nDon't `touch b` (yet)\nE\n)\" && ls",
]
DOUBTFUL = [
    *(
        "sed 's/[^]/x/;s/]/y/w b/' a",
        r"sed 's/a\/b/c/w b/' a",
        "sed '/a/e b' a",
        "sed '1p;w b' a",
        "git stash",
    ),
    *(
        "git -C .. status",
        "git grep -O x",
        "git stash list list",
        "git config user.name user.email",
        "git config user.name --get",
    ),
    *("sort -o b a", "sort --out=b a", "uniq a b", "find . -delete", "sed -n 'w b' a", "sed -i s/a/b/ a"),
    *(
        "rg --pre x y",
        "git branch new",
        "git diff --output=b",
        "git -c a=b status",
        "git tag v1",
        "date -s 1",
    ),
    *(
        "echo a >& b",
        "echo a >| b",
        "cat <(touch b)",
        "find . 2>/dev/null -delete",
        "PATH=. ls",
        "PATH=.; ls",
    ),
    *("ls() { touch b; }; ls", "printf -v x y", "echo ${x:=y}", "echo {a,b}", "xargs cat", "cd", "./ls"),
    *(
        "cat $?",
        "cat <<E\n$(touch b)\nE",
        "cat <<'E'\nE\ntouch b\nE",
        "ls # <<'E'\ntouch b\nE",
        "sh <<'E'\nls\nE",
    ),
    *("echo \"$(cat <<'E'\nE)$(touch b\nE\n)\"", 'echo "$(cat <<\'E\'\n)"; touch b; "$(\nE\n)"'),
]


@pytest.mark.parametrize("line", HARMLESS + DOUBTFUL)
def test_read_only(policy, line):
    assert policy().read_only(Access("run", line)) == (line in HARMLESS)


def test_a_wildcard_is_judged_by_what_it_becomes(policy, root):
    (root / "a").touch()
    assert policy().read_only(Access("run", "sort *"))
    (root / "-ob").touch()
    assert not policy().read_only(Access("run", "sort *"))


def test_nothing_is_understood_in_another_shell(root):
    assert not Policy(root, Settings(), shell="powershell").read_only(Access("run", "ls"))


def test_absurd_lines_are_not_understood(policy):
    for line in (
        "echo " + "$(" * 3000 + ")" * 3000,
        "ls " * 100_000,
        "cat a\0b",
        "cat \udce9'",
        "eval " * 99,
    ):
        assert policy().on("Bash", line) == "Confirm"


STARTS = [
    "cat",
    "echo",
    "ls",
    "sort",
    "uniq",
    "find .",
    "sed",
    "sed -n",
    "grep a",
    "head",
    "wc",
    "cd",
    "cut -c1",
]
STARTS += [
    "diff",
    "printf",
    "git status",
    "git diff",
    "git log",
    "git branch",
    "git tag",
    "touch",
    "tee",
    "cp",
]
PLAIN = ["a", "b", "sub", "'a'", '"b"', "-n", "1p", "*", "a*", "-", "--", "new", "-u", "-c"]
TRICKY = ["-o", "-onew", "--output=new", "-i", "-delete", "-fprint", "'w new'", "s/a/b/", "'s/a/b/w new'"]
TRICKY += [">", ">>", ">new", "2>new", "&>new", ">&new", "<>new", ">|new", "<a", "2>&1", ">/dev/null", "<<<a"]
TRICKY += ["$(touch new)", "`touch new`", '"$(touch new)"', '"`touch new`"', "<(touch new)", "{-o,new}", "$x"]
TRICKY += [
    "#",
    "\\",
    "\\\n",
    "'",
    '"',
    "\\'",
    '\\"',
    "$'\\''",
    "\r",
    "<<E\n`touch new`\nE\n",
    ";touch new",
    "\n",
]
TRICKY += ["<<'E'\n$(touch new)\nE\n", "<<'E'\n", "\nE\n", "$?", "\"$(cat <<'E'\n-onew\nE\n)\""]
JOINS = [" && ", " || ", "; ", " | ", "\n", " & ", " |& ", " \\\n", " #\n", "\n\\\n"]


def generate(rng):
    def command():
        words = [rng.choice(TRICKY if rng.random() < 0.4 else PLAIN) for _ in range(rng.randint(0, 4))]
        text = rng.choice(STARTS) + "".join(rng.choice([" ", " ", " ", " ", ""]) + word for word in words)
        return rng.choice(["{}"] * 6 + ["({})", "! {}", "time {}", "command {}"]).format(text)

    return command() + "".join(rng.choice(JOINS) + command() for _ in range(rng.randint(0, 2)))


def snapshot(folder):
    paths = (path for path in folder.rglob("*") if path.name != "index")  # git refreshes its cache
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.mark.skipif(sys.platform == "win32", reason="needs bash")
def test_no_generated_command_that_is_classed_read_only_changes_anything(
    policy, root, git, count=2500, seed=6
):
    for sample in root.glob(".git/hooks/*"):
        sample.unlink()
    (root / "sub").mkdir()
    for name in ("a", "b", "sub/a", "sub/-onew"):
        (root / name).write_text("b\na\n")
    git("add", ".")
    git("commit", "-m", "start")
    rng, made, before = random.Random(seed), policy(), snapshot(root)
    lines = dict.fromkeys(generate(rng) for _ in range(count))
    runs = [Access("run", line) for line in lines]
    harmless = [run.target for run in runs if made.read_only(run)]
    assert len(harmless) > 150
    for line in harmless:
        subprocess.run(["bash", "-c", line], cwd=root, input=b"", capture_output=True, timeout=60)
        assert snapshot(root) == before, line


@pytest.mark.parametrize(
    ("line", "decision"),
    [
        *[
            (line, "Allow")
            for line in ("rg x", "rg x src -u", "rg -u x -g '*.py'", "grep -r x . --include=*.py")
        ],
        *[(line, "Deny") for line in ("git grep x", "git grep x HEAD", "cd src && git grep x ..")],
        ("rg -g '*' --glob '=!*.txt' x", "Deny"),
        *[(line, "Confirm") for line in ("rm .gitignore && rg x", "git add -A && git diff --cached")],
        ("git diff --cached && git add -A", "Allow"),
        *[(line, "Allow") for line in ("git grep x src", "git grep absent")],
        ("grep -r --exclude-dir=vendor --exclude-dir private x", "Allow"),
        *[
            (line, "Confirm")
            for line in ("rg x vendor", "rg -g=*.pem x vendor", "grep -r --exclude-dir=private x")
        ],
        *[
            (line, "Deny")
            for line in ("rg -u x", "grep -r x", "grep -r --include=*.py --exclude=a x", "rg x link/")
        ],
    ],
)
def test_a_search_is_judged_by_the_files_that_it_would_open(policy, root, git, line, decision):
    put(
        root,
        {".gitignore": "/vendor/\n/private/\n", "src/a.py": "", "vendor/ca.pem": "", "private/a.txt": ""},
    )
    put(root, {"private/a.txt": "x"})
    git("add", "-f", "private")
    git("commit", "-m", "start")
    (root / "link").symlink_to("private")
    assert (
        policy("acceptEdits", allow=["Bash(git add *)"], deny=["Read(./private/*.txt)"]).on("Bash", line)
        == decision
    )
