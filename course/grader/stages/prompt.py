"""Stage 3: what the model is told, and when."""

import json

from course.grader.checks import Check, expect
from course.grader.exam import Exam

RULES_SECTION = "the-projects-rules"
PLACE = Check("place", "The first request names the project folder.", "the-layers")
RULES = Check("project-rules", "The first request holds the project's CLAUDE.md.", RULES_SECTION)
USER = Check("user-rules", "The first request holds ~/.claude/CLAUDE.md.", RULES_SECTION)
SKILLS = Check("skills", "The first request has a skill's description, but not its body.", RULES_SECTION)
FOLDER = Check("folder-rules", "A folder's CLAUDE.md is sent once a file there is read.", RULES_SECTION)
FROZEN = Check("frozen", "The system prompt and the tools never change in a conversation.", "sending-it")
CACHED = Check("cached", "Most of a later request is read from the prompt cache.", "sending-it")
CHECKS = [PLACE, RULES, USER, SKILLS, FOLDER, FROZEN, CACHED]


def examine(exam: Exam) -> None:
    rule, user_rule, folder_rule = exam.word(), exam.word(), exam.word()
    skill, description, body = exam.word(), exam.word(), exam.word()
    exam.write("CLAUDE.md", f"Call every release {rule}.\n")
    exam.write(exam.home / ".claude/CLAUDE.md", f"Call me {user_rule}.\n")
    exam.write("billing/CLAUDE.md", f"Call every invoice {folder_rule}.\n")
    header = f"---\nname: {skill}\ndescription: How to ship {description}.\n---\n"
    exam.write(f".claude/skills/{skill}/SKILL.md", f"{header}\nFirst run {body}.\n")

    with exam.checking(PLACE):
        exam.start()
        expect(exam.request.holds(exam.project.name), "Nothing in it says which folder the agent is in.")
    first = exam.request

    with exam.checking(RULES):
        expect(first.holds(rule), "The file's text is nowhere in the request.")

    with exam.checking(USER):
        expect(first.holds(user_rule), "The file's text is nowhere in the request.")

    with exam.checking(SKILLS):
        expect(first.holds(description), f"The description in .claude/skills/{skill}/SKILL.md was not sent.")
        expect(not first.holds(body), "The skill's body was sent before the model asked for it.")

    with exam.checking(FOLDER):
        expect(not first.holds(folder_rule), "billing/CLAUDE.md was sent before any file there was read.")
        exam.call(exam.reading(exam.new_file("billing/")[0]))
        expect(exam.request.holds(folder_rule), "A file in billing/ was read, and the rules did not follow.")

    with exam.checking(FROZEN):
        exam.call(exam.reading(exam.long_file(250)[0]))  # enough for any model to cache
        for part in ("system", "tools"):
            same = json.dumps(exam.request.body.get(part)) == json.dumps(first.body.get(part))
            expect(same, f"The `{part}` of a later request differs from the first one's.")

    with exam.checking(CACHED):
        exam.call(exam.reading(exam.new_file()[0]))
        measured = exam.request.body
        exam.call(exam.reading(exam.new_file()[0]))  # a request's usage is known once it is answered
        [usage] = [each.usage for each in exam.server.exchanges if each.request is measured]
        cached = usage.get("cache_read_input_tokens", 0)
        total = cached + usage.get("input_tokens", 0) + usage.get("cache_creation_input_tokens", 0)
        expect(cached > total * 0.8, f"Only {cached:,} of its {total:,} tokens came from the cache.")
