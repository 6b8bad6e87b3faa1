# %% [markdown]
# # 7. What does a sub-agent save?
#
# One search is done twice: by an agent alone, and by one that may delegate. You measure what is left in the
# main conversation, and what is sent in all.
#
# `LIVE = True` puts a real model in place of the mock. The text describes what the mock does.

# %%
from contextlib import nullcontext, redirect_stdout
from io import StringIO

import matplotlib.pyplot as plt

from course.lab import open_lab

LIVE = False
lab = open_lab(7, LIVE)

import main

from minicoder.printer import Printer


async def explore(lines, delegate, follow_ups=0, quiet=True):
    """Four files of this many lines, of which one line each matters. Give every request's size."""
    module = 'CURRENCY = "EUR"\n' + "".join(f"column_{n}_width = {8 + n % 9}\n" for n in range(lines))
    project = lab.fresh({f"{folder}/{name}.py": module for folder in ("bank", "card") for name in "ab"})
    options = lab.options() if delegate else lab.options("--disallowedTools", "Agent")
    session = main.Assembly(options, project).session()
    with redirect_stdout(StringIO()) if quiet and not LIVE else nullcontext():
        for prompt in ["Explore bank/ and card/ for CURRENCY.", *["Read CHANGELOG.md"] * follow_ups]:
            await main.answer(session, prompt, Printer())
    return lab.sizes()


# %% [markdown]
# ## Watch it once
#
# **Predict:** the children read four files. Does any line about a column reach the parent?

# %%
await explore(100, delegate=True, quiet=False)
seen = ["column_50" in str(each.request) for each in lab.exchanges]
print(f"\n{sum(seen)} of {len(seen)} requests held the files. The parent's last one did: {seen[-1]}")

# %% [markdown]
# ## Make the files longer
#
# **Predict:** delegating keeps the main conversation small. Does it also send less in all?

# %%
LINES = [5, 100, 400]

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
for name in ("alone", "delegating"):
    runs = [await explore(lines, name == "delegating") for lines in LINES]
    kept, sent = [sizes[-1] for sizes in runs], [sum(sizes) for sizes in runs]
    print(f"{name}: main conversation {kept}, sent in all {sent} ({lab.unit})")
    left.plot(LINES, kept, "o-", label=name)
    right.plot(LINES, sent, "o-", label=name)
left.set(title="The main conversation", xlabel="lines in each file", ylabel=lab.unit, ylim=(0, None))
right.set(title="Sent in all", xlabel="lines in each file")
left.legend()
plt.show()

# %% [markdown]
# It sends more: each child needs a system prompt and tools of its own, and still has to read the files.
#
# ## Keep talking
#
# **Predict:** whatever stays in the main conversation is sent again with each later request. After how many
# more questions has delegating paid for itself? Try it with 5 lines too. These counts ignore the prompt
# cache, which makes repeated input cheaper, though no smaller.

# %%
LENGTH = 100

for follow_ups in (0, 1, 3):
    alone, delegating = [sum(await explore(LENGTH, each, follow_ups)) for each in (False, True)]
    winner = "alone" if alone < delegating else "delegating"
    print(f"{follow_ups} more: {alone:,} alone, {delegating:,} delegating, so {winner} wins ({lab.unit})")
