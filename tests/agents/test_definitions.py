import pytest

from minicoder.full.agents.definitions import find_agents
from minicoder.full.agents.subagent import Spec
from minicoder.subagent import ROLE

HEAD = "name: critic\ndescription: Use when: code changed\n"


def write(folder, header, name="critic.md"):
    path = folder / ".claude" / "agents" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\n{header}\n---\nBe harsh.\n")
    return path


def load(root, home):
    warnings = []
    specs = find_agents([root / ".claude"], home / ".claude", warnings.append)
    return {spec.name: spec for spec in specs}, [str(each) for each in warnings]


@pytest.mark.parametrize("tools", ["Read, Task", "[Read, Task]", "\n  - Read\n  - Task", "Read Task"])
def test_a_definition(root, home, tools):
    more = "disallowed-tools: Bash\nmodel: haiku\npermissionMode: Plan\nmaxTurns: 5"
    write(root, f"{HEAD}tools: {tools}\n{more}")
    specs, warnings = load(root, home)
    assert list(specs) == ["general", "explore", "plan", "critic"] and not warnings
    system, about = f"{ROLE}\n\nBe harsh.", "Use when: code changed"
    assert specs["critic"] == Spec("critic", about, system, ("Read", "Agent"), ("Bash",), "haiku", "plan", 5)


def test_project_beats_user_beats_built_in(root, home):
    write(home, "name: Explore\ndescription: mine", "explore.md")
    write(home, "name: critic\ndescription: mine")
    write(root, HEAD)
    specs, _ = load(root, home)
    assert "explore" not in specs and specs["Explore"].description == "mine"
    assert specs["critic"].description == "Use when: code changed"


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("name: critic", "description"),
        (HEAD + "tools: [Read", "YAML"),
        (HEAD + "tools: Bash(git diff:*)", "not a list of tool names"),
        (HEAD + "disallowedTools: {Bash: true}", "not a list of tool names"),
        (HEAD + "isolation: worktree", "`isolation` is not supported"),
        (HEAD + "allowed-tools: Read", "`allowed-tools` is not supported"),
        (HEAD + "readonly: true", "`readonly` is not supported"),
        (HEAD + "permissionMode: safe", "permissionMode"),
        (HEAD + "maxTurns: 0", "maxTurns"),
    ],
)
def test_a_file_that_cannot_be_obeyed_is_left_out_by_name(root, home, header, cause):
    path = write(root, header)
    specs, [warning] = load(root, home)
    assert "critic" not in specs
    assert str(path) in warning and cause in warning


def test_a_harmless_field_is_only_mentioned(root, home):
    write(root, HEAD + "effort: high\ntools: []")
    specs, [warning] = load(root, home)
    assert specs["critic"].tools == () and "effort: Minicoder has no such field" in warning


def test_a_link_out_of_the_project_is_left_out(root, home, tmp_path):
    (root / ".claude").mkdir()
    (root / ".claude" / "agents").symlink_to(write(tmp_path / "elsewhere", HEAD).parent)
    specs, [warning] = load(root, home)
    assert "critic" not in specs and "links outside" in warning
