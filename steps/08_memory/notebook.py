# %% [markdown]
# # 8. Compare ways to recall
#
# There are a hundred notes and room for five. You try three ways of choosing them on the same questions, and
# look for the question that beats them all.
#
# `LIVE = True` puts a real model in place of the mock in the last cell. The others need no model.

# %%
import matplotlib.pyplot as plt

from course.lab import open_lab
from course.notes import sample_notes

LIVE = False
lab = open_lab(8, LIVE)

import main

from minicoder.index import Hit, Index, Passage
from minicoder.memory import recall
from minicoder.printer import Printer

NOTES = sample_notes()
FILES = {f".minicoder/memory/{name}.md": words for name, words in NOTES.items()}

# %% [markdown]
# A method takes the index and a question, and ranks notes. The first counts shared words. BM25 gives rare
# words more weight and ignores their endings. The chapter's own is BM25 without the weak matches.


# %%
async def shared_words(index, question):
    asked = set(question.lower().strip("?").split())
    scores = {name: len(asked & set(words.lower().split())) for name, words in NOTES.items()}
    best = sorted(filter(scores.get, scores), key=scores.get, reverse=True)
    return [Hit(scores[name], 0, Passage(name, name, NOTES[name])) for name in best]


async def bm25(index, question):
    return index.bm25(question, 20)


METHODS = {"shared words": shared_words, "BM25": bm25, "the chapter's": recall.by_keywords}

# %% [markdown]
# ## Eight questions
#
# Each has the note that should come back. They were written to show a difference, and are no benchmark.
#
# **Predict:** which questions will every method miss? Then add your own, or set `recall.NEAR_BEST` to 0.9.

# %%
recall.NEAR_BEST = 0.5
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

project = lab.fresh(FILES)
folders, index = {"team": project / ".minicoder" / "memory"}, Index(project.parent / "notes.db")
found, others = dict.fromkeys(METHODS, 0), dict.fromkeys(METHODS, 0)
print(f"{'':<34}" + "".join(f"{name:<18}" for name in METHODS))
for question, wanted in QUESTIONS.items():
    row = f"{question:<34}"
    for name, rank in METHODS.items():
        titles = [note.title for note in await recall.find_notes(folders, index, question, rank, print)]
        hit = wanted in titles
        found[name] += hit
        others[name] += len(titles) - hit
        row += f"{'found' if hit else 'MISSED':<7}+{len(titles) - hit} others  "
    print(row)

figure, axes = plt.subplots(1, 2, figsize=(9, 3), layout="constrained")
for axis, counts, title in zip(axes, [found, others], ["Right notes found", "Other notes sent"], strict=True):
    axis.bar_label(axis.bar(list(counts), list(counts.values())))
    axis.set(title=title, yticks=[], ymargin=0.15)
plt.show()

# %% [markdown]
# The last two share no word with their notes, so no method that matches words can find them. That is what
# embeddings are for, which the full agent offers.
#
# ## What a miss looks like
#
# **Predict:** when recall misses, can the model tell that there was a note?

# %%
for question in ["What is the rule for tips?", "What about gratuities?"]:
    session = main.Assembly(lab.options(), lab.fresh(FILES)).session()
    print(">", question)
    await main.answer(session, question, Printer())
    print("The note was sent:", NOTES["tips"] in str(lab.exchanges[0].request), "\n")

# %% [markdown]
# It cannot. To the model, a note that was not recalled is a note that was never written.
