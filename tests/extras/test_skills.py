import pytest

from minicoder.full.skills.invoke import Skills
from minicoder.full.skills.listing import find_skills
from minicoder.full.tools.shell import bash_tool
from minicoder.tool import Result
from tests.support import call, use


@pytest.fixture
def log():
    return []


@pytest.fixture
def make(root, home, log):
    async def shell(command):
        log.append(command)
        return await use([bash_tool(root)], "Bash", command=command)

    async def fork(*asked):
        log.append(asked)
        return Result("Report.")

    def make(content, name="commands/go.md"):
        (path := root / ".claude" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        found = find_skills([root / ".claude"], home, pytest.fail)
        return Skills(found, lambda path: root, shell, lambda skill, rules: log.append(rules), fork)

    return make


@pytest.mark.parametrize(
    ("body", "arguments", "prompt"),
    [
        ("$0|$ARGUMENTS[1]|$ARGUMENTS[5]|$100|$HOME", '"a b" don\'t', "a b|don't||$100|$HOME"),
        ("Fix it.", "now", "Fix it.\n\nARGUMENTS: now"),
        ("---\narguments: [from, to]\n---\n$from>$to", "a", "a>"),
        ("Say $ARGUMENTS", "!`touch made` $0", "Say !`touch made` $0"),
        ("Got !`echo '$5' '!'` and `a!` or `b`", "", "Got $5 ! and `a!` or `b`"),
        ('!`echo "a|$0"`', "b", "a|b"),
        ("!`echo $(echo $0)`", "main", "main"),
        ("!`printf '<%s>' $ARGUMENTS`", "a 'b c'", "<a><b c>"),
    ],
)
async def test_substitution(make, body, arguments, prompt):
    assert await make(body).command("go", arguments) == prompt


@pytest.mark.parametrize("spot", ["$ARGUMENTS", '"$ARGUMENTS"', "'$ARGUMENTS'", '"it\'s $ARGUMENTS"'])
@pytest.mark.parametrize("words", ["x; touch made", "$(touch made)", "`touch made`", "x'y\"z; touch made \\"])
async def test_arguments_stay_text_in_a_command(make, root, spot, words):
    assert (await make(f"!`echo {spot}`").command("go", words)).endswith(words)
    assert not (root / "made").exists()


@pytest.mark.parametrize(
    "command", ["$ARGUMENTS", "true && $0", 'sh -c "echo $0"', "eval echo $0", 'echo "$(echo $ARGUMENTS)"']
)
async def test_a_place_that_quoting_cannot_make_safe_is_refused(make, log, command):
    assert (await make(f"!`true` !`{command}`").command("go", "echo a;b")).is_error
    assert not log


async def test_the_tool_preapproves_and_then_runs_commands(make, log):
    header = "---\nallowed-tools: [Read, Bash(ls *)]\n---\n"
    tools = make(header + "!`ls ${CLAUDE_SKILL_DIR}`", "skills/pdf/SKILL.md").tools()
    assert tools[0].access(call("Skill", skill="/pdf")).target == "pdf"
    assert (await use(tools, "Skill", skill="/pdf")).text.endswith("\n\nSKILL.md")
    assert log[0] == "Read, Bash(ls *)"


async def test_who_may_invoke(make):
    assert make("---\ndisable-model-invocation: true\nargument-hint: [env]\n---\nShip").tools() == []
    skills = make("---\nuser-invocable: false\n---\nLore", "commands/lore.md")
    assert skills.commands() == {"go": "[env] Ship"}
    assert (await skills.command("lore", "")).is_error
    assert (await use(skills.tools(), "Skill", skill="go")).is_error


async def test_a_fork_returns_its_report(make, log):
    result = await make("---\ncontext: fork\nagent: Explore\nmodel: haiku\n---\nFind $0").command("go", "x")
    assert (result.text, log) == ("Report.", [("Explore", "Find x", "haiku")])


async def test_a_failed_command_stops_the_skill(make):
    assert "Exit code 3" in (await make("!`exit 3`").command("go", "")).text
