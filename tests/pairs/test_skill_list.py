"""The book's `skill_list`, against the full agent's listing."""

import pytest

from minicoder.full.skills.listing import find_skills, listing
from minicoder.instructions import skill_list
from tests.support import put


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_both_give_the_same_line_for_each_skill(root, home, newline):
    for name, description in {"ship": "Use when: releasing", "lint": "Tidy the code"}.items():
        lines = ["---", f"description: {description}", "---", "The steps."]
        put(root, {f".claude/skills/{name}/SKILL.md": newline.join(lines)})
    full = listing(find_skills([root / ".claude"], home / ".claude", pytest.fail).values())
    assert full == skill_list(root)
    assert "- ship: Use when: releasing (" in full and "The steps" not in full
