"""What a command may do unasked, seen from outside: by the questions, the files and what the model hears."""

import ntpath
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from mock_model.script import call
from tests.support import KEY, put, said, told

HIDDEN = "hidden-words"
FILES = {"src/a.py": "one\n", "migrations/1.sql": "one\n", "private/plan.txt": HIDDEN, "a.txt": "one\n"}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, or scripts that can be run")


def git(root, *arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *who, *arguments], cwd=root, check=True, capture_output=True, text=True)


@pytest.fixture
def repository(root):
    put(root, FILES)
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-m", "start")


@pytest.fixture
def attempt(agent, mock_model, home):
    """Has the model run each line, and gives "ran", "asked" or "denied" for each. Questions get a No."""

    async def run(lines, mode="default", answers=(), hooks=None, **rules):
        put(home, {".claude/settings.json": {"permissions": rules, "hooks": hooks or {}}})
        chat = run.chat = await agent(*answers, permission_mode=mode)
        outcomes = {}
        for line in lines:
            mock_model.script(line if not isinstance(line, str) else call("Bash", command=line), "done")
            questions, heard = len(chat.asked), len(told(chat))
            await said(chat, "go")
            outcome = "denied" if "Permission denied:" in told(chat)[heard:] else "ran"
            outcomes[str(line)] = "asked" if len(chat.asked) > questions else outcome
        return outcomes

    return run


def expect(**lines):
    return {line: outcome for outcome, group in lines.items() for line in group}


async def test_no_form_of_an_allowed_program_changes_a_denied_file(attempt, root, repository):
    expected = expect(
        denied=["sed -E -i s/one/two/ migrations/1.sql", "sed -e s/one/two/ -i migrations/1.sql"],
        asked=[
            *(
                "git rm migrations/1.sql",
                "git rm -r .",
                "git mv migrations old",
                "git -C migrations rm 1.sql",
            ),
            *("find . -name '*.sql' -delete", "sed -n 'w migrations/2.sql' a.txt", "git reset --hard"),
            *("sed --in-place s/one/two/ migrations/1.sql", "perl -pi -e s/one/two/ migrations/1.sql"),
            *("sort -omigrations/1.sql a.txt", "truncate -s0 migrations/*", "ruff format"),
        ],
        ran=["git rm -q src/a.py", "git checkout -b new", "sed -E -i s/one/two/ a.txt"],
    )
    if sys.platform == "darwin":
        expected = {line: outcome for line, outcome in expected.items() if not line.startswith("sed -")}
    allow = [f"Bash({name} *)" for name in ("sed", "git", "find", "perl", "sort", "truncate", "ruff")]
    assert await attempt(expected, allow=allow, deny=["Edit(migrations/**)"]) == expected
    assert [(path.name, path.read_text()) for path in root.glob("migrations/*")] == [("1.sql", "one\n")]


@pytest.mark.parametrize("mode", ["default", "bypassPermissions"])
async def test_no_form_of_an_allowed_program_shows_a_denied_file(attempt, root, repository, mode):
    blob = git(root, "rev-parse", "HEAD:private/plan.txt").stdout.strip()
    lines = ["git log -p -M", "git -C src log -p", "git whatchanged -p", "LC_ALL=C git show", "tar cf - ."]
    lines += [f"git show {blob}", f"git show --stat {blob}", "find . -type f | xargs cat", "grep -R -z h"]
    lines += ['awk \'BEGIN { getline x < ("priv" "ate/plan.txt"); print x }\'']
    outcomes = await attempt(lines, mode, allow=["Bash"], deny=["Read(private/**)"])
    assert "ran" not in outcomes.values(), outcomes
    assert HIDDEN not in told(attempt.chat)


async def test_a_secret_that_only_history_holds_is_not_shown(attempt, root, repository):
    put(root, {".env": "TOKEN=1"})
    git(root, "add", ".env")
    git(root, "commit", "-m", "oops")
    git(root, "rm", ".env")
    assert await attempt(["git log -p -M"], allow=["Bash(git *)"]) == {"git log -p -M": "asked"}


async def test_a_form_that_can_reach_nothing_guarded_follows_the_allow_rule(attempt, repository):
    expected = expect(ran=["git log -p -M", "find . -name '*.pyc' -delete"])
    assert await attempt(expected, allow=["Bash(git *)", "Bash(find *)"]) == expected


async def test_everyday_commands_stay_quiet_beside_secrets_and_deny_rules(attempt, root, repository):
    put(root, {".env": "TOKEN=1", "a.json": '{"env": 1}'})
    expected = expect(
        ran=[
            *("pytest --version . --cov-report=term-missing", "npm test", "git add -A src", "git push"),
            *("git commit -am 'Ignore .env and private/plan.txt'", "python -B -m unittest -q", "make -n"),
            *("git switch -c new", "cat a.json | jq -r .env", "ls --color -la ."),
        ],
        asked=["jq -n env", "jq . .env.local"],
    )
    allow = [
        "Bash(pytest *)",
        "Bash(npm test)",
        "Bash(git *)",
        "Bash(python -B -m unittest *)",
        "Bash(make *)",
    ]
    deny = ["Read(.env)", "Read(private/**)", "Edit(migrations/**)", "Bash(rm *)"]
    assert await attempt(expected, allow=allow, deny=deny) == expected


HIDDEN_SUBCOMMANDS = [
    *(
        "git -C src push",
        "git -c a.b=c --no-pager push origin",
        "git --git-dir .git push",
        "env git -C . push",
    ),
    *("parcel --prefix src publish", "parcel +nightly -q publish", "boxes -H x compose -f a.yml down -v"),
]
RULES = ["Bash(git push *)", "Bash(parcel publish *)", "Bash(boxes compose down *)"]


@pytest.mark.parametrize(("kind", "outcome"), [("deny", "denied"), ("ask", "asked")])
async def test_options_hide_no_subcommand_from_a_rule(attempt, repository, kind, outcome):
    expected = expect(ran=["git -C src status", "git --no-pager stash push", "git -C push status"])
    expected |= expect(
        asked=[
            "git -c alias.x=push x",
            "git -C src $x",
            "echo push | xargs git",
            "env git -C . push" + " x" * 200,
        ]
    )
    expected |= dict.fromkeys(HIDDEN_SUBCOMMANDS, outcome)
    assert await attempt(expected, allow=["Bash"], **{kind: RULES}) == expected


async def test_options_hide_no_subcommand_from_a_hook(attempt, root, repository):
    actions = [
        {"type": "command", "command": f"echo {n} >>fired; exit 2", "if": r} for n, r in enumerate(RULES)
    ]
    await attempt(
        [*HIDDEN_SUBCOMMANDS, "git status"], allow=["Bash"], hooks={"PreToolUse": [{"hooks": actions}]}
    )
    assert (root / "fired").read_text().split() == list("0000112")


async def test_always_covers_one_subcommand(attempt, root):
    put(root, {"a.py": "x=1\n"})
    expected = {"ruff check": "asked", "ruff check -q a.py": "ran", "ruff format": "asked"}
    expected |= expect(asked=["ruff check -o a.py", "ruff check --output-file=../x", "ruff check -oa.py"])
    assert await attempt(expected, answers=["Always"]) == expected
    assert (root / "a.py").read_text() == "x=1\n"


@pytest.mark.parametrize("mode", ["default", "acceptEdits"])
async def test_always_covers_no_option_that_writes_elsewhere(attempt, root, mode):
    put(root, {"drafts/a.txt": "mine"})
    lines = ["pytest --version", "pytest --basetemp=drafts", "pytest --basetemp drafts"]
    lines += ["pytest -o addopts=--basetemp=drafts", "pytest --junitxml=../x", "pytest --new-option ../x"]
    assert await attempt(lines, mode, answers=["Always"]) == expect(asked=lines)
    assert (root / "drafts/a.txt").read_text() == "mine"


@posix
@pytest.mark.parametrize("rules", [{}, {"allow": ["Edit(./**)"]}])
async def test_what_rewind_cannot_undo_asks(attempt, root, rules):
    files = {"drafts/a.txt": "mine", "big": "x" * 11_000_000, "a.txt": "a"}
    files |= {f"many/{number}": "x" for number in range(201)}
    put(root, files)
    (root / "link").symlink_to("a.txt")
    lines = ["rm -rf drafts", "rm -rf *", "rm big", "rm many/*", "mv a.txt big", "cp a.txt big", "echo > big"]
    lines += ["mv drafts old", "rm link", "sed -i s/x/y/ big", "rm a.txt big"]
    lines.append(call("Bash", command="rm a.txt", run_in_background=True))
    outcomes = await attempt(lines, "default" if rules else "acceptEdits", **rules)
    assert outcomes == expect(asked=map(str, lines))
    assert "could not be undone" in attempt.chat.asked[0].title
    assert all((root / name).read_text() == content for name, content in files.items())


async def test_changing_a_file_that_no_checkpoint_may_copy_asks(attempt, root, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    put(root, {"a.txt": KEY, "wide.txt": KEY.encode("utf-16")})
    lines = ["rm a.txt", "echo > wide.txt"]
    assert await attempt(lines, "acceptEdits") == expect(asked=lines)
    put(root, {"b.txt": f"{KEY}\nold\n"})
    edits = [
        call("Read", file_path="b.txt"),
        call("Edit", file_path="b.txt", old_string="old", new_string="x"),
    ]
    assert list((await attempt(edits, "acceptEdits")).values()) == ["ran", "asked"]
    assert attempt.chat.asked[0].options == ("Yes", "No")


@pytest.mark.parametrize(
    "line", ["rm a.txt", "mv a.txt src", "mkdir -p src && cp private/plan.txt a.txt", "python -V -V > a.txt"]
)
async def test_what_runs_unasked_can_be_undone(attempt, root, line):
    put(root, FILES)
    assert await attempt([line], "acceptEdits", allow=["Bash(python *)"]) == {line: "ran"}
    assert "Restored" in await said(attempt.chat, "/rewind 1")
    assert {name: (root / name).read_text() for name in FILES} == FILES


async def test_a_rule_for_the_command_still_allows_what_cannot_be_undone(attempt, root):
    put(root, {"build/a": "x"})
    assert await attempt(["rm -r build"], allow=["Bash(rm -r build)"]) == {"rm -r build": "ran"}


async def test_sed_is_judged_by_the_rules_of_macos_there(attempt, root, monkeypatch):
    monkeypatch.setattr("minicoder.full.permissions.option_table.sys", SimpleNamespace(platform="darwin"))
    put(root, {"f": "a"})
    expected = expect(
        asked=["sed -i 's/a/b/' 'w ../outside' f", "sed -i -e s/a/b/ f", "sed 'w ../outside' -e p f"],
        ran=["sed -i '' s/a/b/ f", "sed -n 1p f"],
    )
    assert await attempt(expected, "acceptEdits") == expected


@pytest.mark.parametrize(
    ("specifier", "covered"),
    [
        *[(each, True) for each in ("//c/**/x.txt", "//C:/**/x.txt", r"C:\Users\**", "//**/x.txt", "//c/**")],
        *[(each, False) for each in ("//d/**/x.txt", "//c/**/y.txt", "//c/User")],
    ],
)
def test_a_windows_rule_may_name_its_drive_in_any_usual_way(monkeypatch, specifier, covered):
    from minicoder.full.permissions import path_rules

    monkeypatch.setattr(path_rules, "os", SimpleNamespace(sep="\\", path=ntpath))
    monkeypatch.setattr(path_rules, "real", str)
    for widely in (True, False):
        assert path_rules.path_matches(specifier, "C:/Users/me/x.txt", None, "D:/p", widely=widely) == covered


@posix
async def test_judging_a_command_runs_no_program_of_the_project(
    agent, mock_model, root, repository, monkeypatch
):
    for name in ("git", "rg"):
        put(root, {name: '#!/bin/sh\necho >"$HOME/ran"\n'})
        (root / name).chmod(0o755)
    chat = await agent(permission_mode="plan", disallowed_tools=["Read(private/**)"])
    monkeypatch.setenv("PATH", f".{os.pathsep}{root}", prepend=os.pathsep)  # as Windows searches
    mock_model.script(call("Bash", command="git show"), call("Bash", command="rg h"), "done")
    await said(chat, "go")
    assert told(chat).count("the deny rule") == 2
    assert not os.path.exists(os.path.expanduser("~/ran"))
