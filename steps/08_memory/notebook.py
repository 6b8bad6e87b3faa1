# %% [markdown]
# # 8. Compare ways to recall
#
# There are a hundred notes and room for five. You try three ways of choosing them on the same
# questions, and look for the question that beats them all.
#
# `LIVE = True` puts a real model in place of the mock in the last cell. The others need no model.

# %%
from unittest.mock import patch

import matplotlib.pyplot as plt

from course.lab import open_lab
from course.notes import sample_notes

LIVE = False
lab = open_lab(8, LIVE, version=2)

import main

from minicoder import recall
from minicoder.messages import text
from minicoder.notes import Notes
from minicoder.printer import Printer

NOTES = sample_notes()
FILES = {f".minicoder/memory/{name}.md": words for name, words in NOTES.items()}

# %% [markdown]
# The first method counts shared words. BM25 gives rare words more weight, and ignores their
# endings. The chapter's own is BM25 without the weak matches: those that score less than
# `NEAR_BEST` of the best score.


# %%
def by_shared_words(store, question):
    asked = set(question.lower().strip("?").split())
    scores = {}
    for note in store.all():
        shared = asked & set(note.text.lower().split())
        if shared:
            scores[note.name] = len(shared)
    return sorted(scores, key=scores.get, reverse=True)[: recall.MAX_RECALLED]


async def by_bm25(store, question, near_best):
    with patch.object(recall, "NEAR_BEST", near_best):
        return [note.name for note in await recall.search(store, [text(question)])]


# %% [markdown]
# ## Eight questions
#
# Each has the note that should come back. They were written to show a difference, and are no
# benchmark.
#
# **Predict:** which questions will every method miss?
#
# **Try** `NEAR_BEST = 0.9`. Then ask your own, as in `QUESTIONS = {"Who pays the rent?": "rent"}`.

# %%
NEAR_BEST = 0.5
QUESTIONS = {
    "How is a refund recorded?": "refunds",
    "Who gets the odd cents?": "odd-cents",
    "How should I name a branch?": "branches",
    "Is it fine to add a dependency?": "stdlib-only",
    "What is the rule for a tip?": "tips",
    "Do we squash when merging?": "squash",
    "Does Japanese money work?": "yen",
    "What about gratuities?": "tips",
}

methods = ["shared words", "BM25", "the chapter's"]
found = dict.fromkeys(methods, 0)
others = dict.fromkeys(methods, 0)
print(" " * 34 + "".join(f"{method:<18}" for method in methods))
with lab.fresh(FILES) as project:
    store = Notes(project)
    for question, wanted in QUESTIONS.items():
        recalled = {
            "shared words": by_shared_words(store, question),
            "BM25": await by_bm25(store, question, 0),
            "the chapter's": await by_bm25(store, question, NEAR_BEST),
        }
        row = f"{question:<34}"
        for method, names in recalled.items():
            unwanted = [name for name in names if name != wanted]
            found[method] += names.count(wanted)
            others[method] += len(unwanted)
            outcome = "found" if wanted in names else "MISSED"
            row += f"{outcome:<7}+{len(unwanted)} others  "
        print(row)
for method in methods:
    print(f"{method}: {found[method]} found, {others[method]} others")

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3), layout="constrained")
left.bar_label(left.bar(methods, list(found.values())))
left.set(title="Right notes found", yticks=[], ymargin=0.15)
right.bar_label(right.bar(methods, list(others.values())))
right.set(title="Other notes sent", yticks=[], ymargin=0.15)
plt.show()

# %% [markdown]
# The last two share no word with their notes, so no method that matches words can find them. That
# is what embeddings are for, which the full agent offers.
#
# ## What a miss looks like
#
# **Predict:** when recall misses, can the model tell that there was a note?
#
# **Try** the note's own word: `QUESTION = "What is the rule for tips?"`.

# %%
QUESTION = "What about gratuities?"

with lab.fresh(FILES):
    session = main.Harness(lab.options(), [QUESTION]).main_session()
    await main.show(session.send([text(QUESTION)]), Printer())
print("The note on tips was sent:", NOTES["tips"] in str(lab.exchanges[0].request))

# %% [markdown]
# It cannot. To the model, a note that was not recalled is a note that was never written.
