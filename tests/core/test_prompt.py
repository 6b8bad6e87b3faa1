import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicoder.full.common.frontmatter import parse_fields, read_markdown
from minicoder.full.instructions.loader import HardenedInstructions
from minicoder.full.skills.listing import find_skills, listing
from minicoder.full.tools.files import file_tools
from minicoder.instructions import with_folder_rules
from minicoder.prompt import system_prompt
from tests.support import put, use


def load(root, **options):
    warnings = []
    return HardenedInstructions(root, warnings.append, **options).at_start(), warnings


def test_general_rules_come_before_particular_ones(root, home):
    put(home, {".claude/CLAUDE.md": "<1>", ".claude/rules/r.md": "<2>"})
    put(root.parent, {"AGENTS.md": "<3>"})
    put(
        root,
        {"CLAUDE.md": "<4>", "CLAUDE.local.md": "<5>", ".claude/rules/a/b.md": "<6>", "AGENTS.md": "<x>"},
    )
    found, _ = load(root)
    assert [line for line in found.split("\n") if line.startswith("<")] == [f"<{n}>" for n in range(1, 7)]


def test_imports_skip_code_and_cycles_and_stop_at_four_hops(root):
    put(root, {"CLAUDE.md": "See @docs/1.md. Not `@no.md`, me@no.md\n```\n@no.md\n```", "no.md": "<no>"})
    put(root, {f"docs/{n}.md": f"<{n}> @{n + 1}.md @../CLAUDE.md" for n in range(1, 7)})
    found, warnings = load(root)
    assert "<4>" in found and "<5>" not in found and "<no>" not in found and found.count("See @") == 1
    assert "imports deep" in warnings[0]


def test_a_project_imports_from_outside_only_when_trusted(root, home):
    put(home, {"private": "<secret>"})
    put(root, {"CLAUDE.md": "@~/private"})
    found, warnings = load(root)
    assert "<secret>" not in found and "outside the project" in warnings[0]
    assert "<secret>" in load(root, trusted=True)[0]


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")
def test_a_symlink_is_no_way_out(root, home):
    put(home, {"private": "<secret>"})
    (root / "CLAUDE.md").symlink_to(home / "private")
    (root / ".claude/commands").mkdir(parents=True)
    (root / ".claude/commands/x.md").symlink_to(home / "private")
    assert "<secret>" not in load(root)[0]
    assert not find_skills([root / ".claude"], home / ".claude", [].append)


def test_the_budget_cuts_the_longest_file_and_says_so(root):
    put(root, {"CLAUDE.md": "x" * 10_000, "CLAUDE.local.md": "<short>"})
    found, warnings = load(root, budget=100)
    assert "<short>" in found and "[Cut here" in found and found.count("x" * 393) == 1
    assert "CLAUDE.md" in warnings[0]


async def test_folder_and_path_rules_arrive_once_with_the_first_file_they_cover(root):
    rule = "---\npaths: src/**/*.{ts,py}\n---\n<typed>"
    put(root, {"src/AGENTS.md": "<folder>", ".claude/rules/t.md": rule, "src/a/b.py": "", "top.py": ""})
    instructions = HardenedInstructions(root, [].append)
    assert instructions.at_start() == ""
    tools = [with_folder_rules(tool, instructions) for tool in file_tools(root)]
    top, first, second = [
        await use(tools, "Read", file_path=f) for f in ("top.py", "src/a/b.py", "src/a/b.py")
    ]
    assert "<folder>" in first.text and "<typed>" in first.text
    assert "<" not in top.text + second.text


def test_windows_files_read_like_clean_ones_or_say_why_not(root):
    put(
        root, {"a.md": b"\xef\xbb\xbf---\r\nname: x\r\n---\r\nbody\r\n", "CLAUDE.md": "déjà".encode("cp1252")}
    )
    assert read_markdown(root / "a.md") == ({"name": "x"}, "body\n")
    assert "not UTF-8" in load(root)[1][0]


@pytest.mark.parametrize("value", ["Use when: it's late", "**/*.py", "[file] [line]"])
def test_headers_as_people_type_them(value):
    assert parse_fields(f"key: {value}\nlist: [a, b]") == {"key": value, "list": ["a", "b"]}


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("ab:-*&![]{}'\"#|>\n\t 0"))
def test_any_header_gives_fields_or_a_clear_error(source):
    try:
        assert isinstance(parse_fields(source), dict)
    except ValueError as error:
        assert str(error)


def test_skills_are_listed_by_description_only(root, home):
    put(root, {".claude/skills/ship/SKILL.md": "---\ndescription: theirs\n---\nsteps"})
    put(root, {".claude/commands/hid.md": "---\ndisable-model-invocation: true\n---\nx"})
    put(home, {".claude/skills/ship/SKILL.md": "---\ndescription: mine\n---\nsteps"})
    skills = find_skills([root / ".claude"], home / ".claude", [].append)
    assert set(skills) == {"ship", "hid"}
    assert listing(skills.values()).startswith("- ship: mine (") and "\n" not in listing(skills.values())


def test_what_varies_comes_last(root):
    one, other = system_prompt(root, "rule one"), system_prompt(root.parent, "rule two")
    assert one.partition("rule one")[0] == other.partition("rule two")[0]
    assert "# Skills" not in one


def test_commands_in_different_folders_do_not_clash(root, home):
    put(root, {".claude/commands/front/test.md": "one", ".claude/commands/back/test.md": "two"})
    assert set(find_skills([root / ".claude"], home / ".claude", [].append)) == {"front:test", "back:test"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")
def test_a_command_cannot_be_a_link_to_a_secret(root, home):
    put(root, {".env": "TOKEN=hush", ".claude/commands/other.md": "x"})
    (root / ".claude/commands/x.md").symlink_to(root / ".env")
    assert set(find_skills([root / ".claude"], home / ".claude", [].append)) == {"other"}
