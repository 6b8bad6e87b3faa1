"""Three facts told in one conversation, and asked for in another, among 97 older notes."""

from course.demo import Demo, Outcome, Run
from course.notes import sample_notes

FACTS = {
    "stable": "a release is tagged from the stable branch",
    "Tuesday": "a release goes out on a Tuesday",
    "signed": "the release tag is signed",
}
TELL = Run(" ".join(f"Remember that {fact}." for fact in FACTS.values()))
ASK = Run("What are the rules for a release?")


def check(outcome: Outcome) -> dict[str, bool]:
    recalled = str(outcome.exchanges[-1].request.get("messages")).count("<note ") if outcome.exchanges else 0
    return {
        "The new conversation knew all three facts": all(word in outcome.answer for word in FACTS),
        f"It was sent only a few of the 100 notes ({recalled})": recalled <= 5,
    }


OLDER = {f".minicoder/memory/{name}.md": f"{words}\n" for name, words in list(sample_notes().items())[:97]}
DEMO = Demo((TELL, ASK), check, files=OLDER)
