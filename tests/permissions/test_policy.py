import pytest

from minicoder.full.permissions.suggestions import suggest
from minicoder.permissions.rules import Rule
from minicoder.tool import Access, Call
from tests.permissions.conftest import outcome

A, C, D = "Allow", "Confirm", "Deny"


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("default", [A, C, C, C, C, C, C]),
        ("bubble", [A, C, C, C, C, C, C]),
        ("auto", [A, C, C, C, C, C, C]),
        ("acceptEdits", [A, C, C, A, C, A, C]),
        ("plan", [A, C, C, D, D, D, C]),
        ("dontAsk", [A, D, D, D, D, D, D]),
        ("bypassPermissions", [A] * 7),
    ],
)
def test_modes(policy, mode, expected):
    calls = [("Read", "a"), ("Read", "../a"), ("Read", ".env"), ("Edit", "a"), ("Edit", ".git/config")]
    calls += [("Bash", "mkdir -p a/b"), ("Bash", "make")]
    assert [policy(mode).on(*each) for each in calls] == expected
    assert "Permission mode" in policy(mode).describe()


@pytest.mark.parametrize("mode", ["default", "bypassPermissions"])
@pytest.mark.parametrize(
    "line",
    [
        *("cd . && touch m", "true\ntouch m", "X=1 touch m", "echo $(touch m)", "echo `touch m`"),
        *("timeout 5 touch m", "sudo -u x /bin/touch m", "'tou'ch m", "sh -c 'touch m'", "eval touch m"),
        *("for x in 1; do touch m; done", r"find . -exec touch {} \;", "cat <<E\n$(touch m)\nE"),
    ],
)
def test_a_deny_rule_sees_every_part(policy, mode, line):
    assert policy(mode, deny=["Bash(touch*)"], allow=["Bash"]).on("Bash", line) == D


@pytest.mark.parametrize(
    "line", ["$x m", "tou\\\nch m", "echo 'x", "echo touch m | sh", "git $x", "cat <<E\n`touch m`\nE"]
)
def test_what_might_hide_a_denied_command_asks_even_in_bypass(policy, line):
    assert policy("bypassPermissions", deny=["Bash(touch*)", "Bash(git push *)"]).on("Bash", line) == C
    assert policy("bypassPermissions").on("Bash", line) == A


def test_every_part_must_be_allowed(policy):
    on = policy(allow=["Bash(make:*)", "Bash(cat *)"]).on
    assert {on("Bash", line) for line in ("make", "nice make all 2>&1 | tail -5", "cat ../x")} == {A}
    lines = ("maker", "make; make2", "make > a", "CC=x make", "make $(id)", "cat .env", "./make")
    assert {on("Bash", line) for line in lines} == {C}


def test_a_redirect_is_a_write(policy):
    assert policy().on("Bash", "echo new > a.txt") == C
    assert policy("acceptEdits").on("Bash", "echo new > a.txt") == A
    assert policy("acceptEdits").on("Bash", "cd .. && echo new > a.txt") == C
    assert policy(deny=["Edit(*.txt)"], allow=["Bash"]).on("Bash", "echo new >> a.txt") == D


def test_a_line_that_changes_what_its_later_parts_mean_asks(policy):
    on = policy("acceptEdits").on
    assert [on("Bash", line) for line in ("touch ./--pre=sh; rg x *", "mv a b && cat b/link")] == [C, C]
    assert [on("Bash", line) for line in ("mv a b", "mkdir a && touch a/b")] == [A, A]


def test_path_rules_judge_the_real_file(policy, root):
    (root / "private/deep").mkdir(parents=True)
    (root / "private/deep/k").write_text("x")
    (root / "link").symlink_to("private/deep/k")
    made = policy("bypassPermissions", deny=["Read(private/*)"])
    for path in ("./private/deep/k", str(root / "private/deep/k"), "link", "x/../private/deep/k"):
        assert [made.on("Read", path), made.on("Edit", path), made.on("Bash", f"cat '{path}'")] == [D] * 3
    for line in ("cat l*", "grep -r x", "rg x", "cd private; cat deep/k", "wc < link", "base64 link"):
        assert made.on("Bash", line) == D, line
    assert "private/deep/k" in made.decide(Call("", "Read", {}), Access("read", str(root / "link"))).reason
    assert made.on("Bash", "rm -r private") == D


@pytest.mark.parametrize(
    ("pattern", "path", "denies", "allows"),
    [
        ("*.md", "a/b.md", True, True),
        ("./*.md", "a/b.md", False, False),
        ("src/**", "src/a/b", True, True),
        ("src/**", "lib/src/b", True, False),
        ("/src/**/*.py", "src/b.py", True, True),
        ("src", "srcs/b", False, False),
        ("a[0-9].md", "A1.md", True, False),
        ("*.md", "../b.md", True, False),
        ("../docs/**", "../docs/b", True, True),
    ],
)
def test_path_patterns(policy, pattern, path, denies, allows):
    assert (policy(deny=[f"Edit({pattern})"]).on("Write", path) == D) == denies
    assert (policy(allow=[f"Edit({pattern})"]).on("Write", path) == A) == allows


def test_a_link_does_not_widen_an_allow_rule(policy, root, home):
    (root / "docs").symlink_to(home)
    assert policy(allow=["Edit(docs/**)"]).on("Write", "docs/x") == C
    assert policy(allow=["Read(~/**)"]).on("Read", home / "x") == A


def test_no_rule_or_hook_approves_a_protected_path(policy, root):
    on = policy("acceptEdits", allow=["Bash", "Edit"]).on
    for line in ("rm -rf .", "rm -rf ..", "rm -rf ~", "mv a .claude", "echo > .git/hooks/x", "tee .mcp.json"):
        assert on("Bash", line, "allow") == C, line


def test_a_hook_can_spare_or_force_a_question_but_not_beat_a_rule(policy):
    on = policy(deny=["Bash(a)"], ask=["Bash(b)"]).on
    assert [on("Bash", line, "allow") for line in "abc"] == [D, C, A]
    assert on("Bash", "ls", "ask") == C


def test_recursive_readers_ask_about_secrets(policy, root):
    (root / "src").mkdir()
    (root / ".env.example").touch()
    assert policy().on("Bash", "grep -rn x .") == A
    (root / ".env").touch()
    lines = ("grep -r -A 3 x", "rg --hidden x", "grep -R x src", "diff . src", "cat .e*", "grep -f.env x")
    assert {policy().on("Bash", line) for line in lines} == {C}
    assert policy().on("Bash", "grep -rn .env src") == A
    assert policy("acceptEdits").on("Bash", "cp .env copy") == C


def test_a_rule_for_a_whole_line_covers_only_the_secrets_that_it_names(policy, root):
    (root / ".env").touch()
    on = policy(allow=["Bash(cat .env)", "Bash(grep -R x .)"]).on
    assert [on("Bash", "cat .env"), on("Bash", "grep -R x .")] == [A, C]


def test_always_for_a_blank_command_does_not_allow_every_command(policy):
    assert suggest(policy(), "Bash", Access("run", " ")) == []


def test_git_shows_no_secret_unasked(policy, root, git):
    for name in ("a", ".env"):
        (root / name).write_text("1")
        git("add", name)
        git("commit", "-m", name)
    git("rm", ".env")
    git("commit", "-m", "oops")
    (root / "a").write_text("2")
    on = policy().on
    for line in ("git diff", "git log --oneline -5", "git show HEAD~2", "git show --stat", "git log -p a"):
        assert on("Bash", line) == A, line
    for line in ("git show", "git log -p --oneline", "git show HEAD~1:.env", "git diff HEAD~1 -- --stat ."):
        assert on("Bash", line) == C, line
    assert policy(deny=["Read(a)"]).on("Bash", "git diff") == D


def test_git_config_needs_trust(policy, root, git):
    assert policy().on("Bash", "git status") == A
    git("config", "core.fsmonitor", "touch m")
    assert [policy().on("Bash", "git diff"), policy(trusted=True).on("Bash", "git status")] == [C, A]
    assert not (root / "m").exists()
    git("init", "--bare", "nested")
    assert policy(trusted=True).on("Bash", "cd nested && git log") == C


def test_other_tools(policy):
    def on(made, tool, target="", read_only=False, kind="external", **arguments):
        return outcome(made.decide(Call("", tool, arguments), Access(kind, target, read_only)))

    assert on(policy("plan", allow=["mcp__db"]), "mcp__db__drop") == D
    assert on(policy("plan"), "WebFetch", "domain:a.test", True) == C
    assert [on(policy(allow=[r]), "mcp__db__x") for r in ("mcp__db", "mcp__d", "mcp__*")] == [A, C, C]
    web = policy(allow=["WebFetch(domain:*.a.test)"])
    assert [on(web, "WebFetch", f"domain:{host}") for host in ("x.a.test", "xa.test")] == [A, C]
    agents = policy(deny=["Agent(Explore)", "Agent(model:big)", "Edit", "mcp__*"])
    assert [on(agents, "Agent", name, kind="internal") for name in ("explore", "general")] == [D, A]
    assert on(agents, "Agent", "general", kind="internal", model="big") == D
    assert [agents.hides(tool) for tool in ("Write", "mcp__a__b", "Agent")] == [True, True, False]


def test_a_child_never_has_more_rights_than_its_parent_has_now(policy):
    parent = policy()
    children = [
        parent.child("bubble"),
        parent.child("bypassPermissions"),
        parent.child("plan").child("acceptEdits"),
    ]
    assert [parent.on("Edit", "a", using=child) for child in children] == [C, C, D]
    parent.mode = "acceptEdits"
    assert [parent.on("Edit", "a", using=child) for child in children] == [A, A, D]


def test_a_planning_child_is_denied_what_is_not_known_to_only_read(policy):
    parent = policy(allow=["Bash(make *)"], ask=["Bash(npm *)"])
    child, lines = parent.child("plan"), ("make", "npm test", "pytest", "echo $x", "ls && make", "ls")
    assert [parent.on("Bash", line, using=child) for line in lines] == [D, D, D, D, D, A]
    parent.mode = "plan"
    assert [parent.on("Bash", line) for line in lines] == [C, C, C, C, C, A]
    assert parent.on("Bash", "make", using=parent.child("bubble")) == D


def test_rules_for_one_turn_and_for_hooks(policy):
    made = policy()
    made.approve_for_turn([Rule("Bash", "make *")])
    assert made.on("Bash", "make") == A
    made.end_turn()
    assert made.on("Bash", "make") == C
    lines = ("ls && git push", "ls", "$x")
    found = [made.matches("Bash(git *)", "Bash", Call("", "Bash", {}), Access("run", x)) for x in lines]
    assert found == [True, False, True]


def test_a_variable_does_not_get_past_a_path_rule(policy, root):
    (root / "k").touch()
    on = policy("bypassPermissions", deny=["Read(./k)"]).on
    assert {on("Bash", line) for line in ('cat "$PWD/k"', "base64 ${PWD}/k", 'echo > "$PWD/k"')} == {D}
    assert {on("Bash", line) for line in ("f=k; cat $f", "echo > $f", "rm $f", "cp a $(echo k)")} == {C}
    assert {on("Bash", line) for line in ("echo $f > a", "make -j $n", 'git commit -m "$m"')} == {A}


def test_an_unknown_word_matters_only_if_it_could_complete_a_forbidden_command(policy):
    on = policy("bypassPermissions", deny=["Bash(git push --force:*)", "Bash(python - *)"]).on
    assert {on("Bash", line) for line in ("git $x", "git push $x", "git pu* $x")} == {C}
    commit = "git commit -m \"$(cat <<'EOF'\nFix\nEOF\n)\""
    assert {on("Bash", line) for line in (commit, "cd a && node - <<'EOF'\n1\nEOF")} == {A}
    assert on("Bash", "python - <<'EOF'\n1\nEOF") == D
