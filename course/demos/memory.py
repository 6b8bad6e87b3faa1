"""Three facts told in one conversation, and asked for in another, among 97 older notes."""

import json

from course.demo import Demo, Outcome, Run
from course.notes import sample_notes

FACTS = {
    "stable": "a release is tagged from the stable branch",
    "Tuesday": "a release goes out on a Tuesday",
    "signed": "the release tag is signed",
}
TELL = Run(" ".join(f"Remember that {fact}." for fact in FACTS.values()))
ASK = Run("What are the rules for a release?")
OLDER = {f".minicoder/memory/{name}.md": f"{words}\n" for name, words in list(sample_notes().items())[:97]}


def check(outcome: Outcome) -> dict[str, bool]:
    last = json.dumps(outcome.exchanges[-1].request) if outcome.exchanges else ""
    is_new = str(TELL.prompt) not in last
    was_sent = all(word in last for word in FACTS)
    knew = all(word in outcome.answer for word in FACTS)
    strays = [words for words in OLDER.values() if json.dumps(words.strip()).strip('"') in last]
    return {
        "The new conversation knew all three facts": is_new and was_sent and knew,
        "It was sent those notes, and none of the other 97": was_sent and not strays,
    }


DEMO = Demo((TELL, ASK), check, files=OLDER)
