# %% [markdown]
# # 7. What does a sub-agent save?
#
# One search is done twice: by an agent alone, and by one that may delegate. You measure what is
# left in the main conversation, and what is sent in all.
#
# `LIVE = True` puts a real model in place of the mock. The text describes what the mock does.

# %%
import matplotlib.pyplot as plt

from course.lab import open_lab

LIVE = False
lab = open_lab(7, LIVE, version=2)

import main

from minicoder.history import History
from minicoder.messages import text
from minicoder.printer import Printer
from minicoder.session import Session
from minicoder.subagent import agent_tool


async def explore(way, lines, follow_ups=0, quiet=True):
    """Search four files of this many lines, then ask more. Gives the total after each prompt."""
    module = 'CURRENCY = "EUR"\n'
    for number in range(lines):
        module += f"column_{number}_width = 12\n"
    files = dict.fromkeys(["bank/a.py", "bank/b.py", "card/a.py", "card/b.py"], module)
    prompts = ["Explore bank/ and card/ for CURRENCY."] + ["Read CHANGELOG.md"] * follow_ups
    totals = []
    with lab.fresh(files, quiet=quiet):
        harness = main.Harness(lab.options(), prompts)
        more_tools = []
        if way == "delegating":
            more_tools.append(agent_tool(harness.child_session))
        session = Session(harness.turn(History(), harness.policy, more_tools), harness.budget)
        for prompt in prompts:
            await main.show(session.send([text(prompt)]), Printer())
            totals.append(sum(lab.sizes()))
    if session.stopped.reason != "finished":
        print(f"This run ({way}) did not finish, so its figures are too low: {session.stopped}")
    return totals


# %% [markdown]
# ## Watch it once
#
# **Predict:** the children read four files. Does any line about a column reach the parent?
#
# **Try** `WAY = "alone"`.

# %%
WAY = "delegating"

await explore(WAY, lines=100, quiet=False)
held = ["column_50" in str(exchange.request) for exchange in lab.exchanges]
print(f"\n{held.count(True)} of {len(held)} requests held the files.")
print("The main agent's last one did:", held[-1])

# %% [markdown]
# ## Make the files longer
#
# **Predict:** delegating keeps the main conversation small. Does it also send less in all?
#
# **Try** `LINES = [1000]`.

# %%
LINES = [5, 100, 400]

kept = {"alone": [], "delegating": []}
sent = {"alone": [], "delegating": []}
for way in kept:
    for lines in LINES:
        await explore(way, lines)
        kept[way].append(lab.sizes()[-1])
        sent[way].append(sum(lab.sizes()))
    print(f"{way}: main conversation {kept[way]}, sent in all {sent[way]} ({lab.unit})")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
for way in kept:
    left.plot(LINES, kept[way], "o-", label=way)
    right.plot(LINES, sent[way], "o-", label=way)
left.set(title="The main conversation", xlabel="lines in each file", ylabel=lab.unit)
right.set(title="Sent in all", xlabel="lines in each file")
left.set_ylim(bottom=0)
left.legend()
plt.show()

# %% [markdown]
# It sends more: each child needs a system prompt and tools of its own, and still has to read the
# files.
#
# ## Keep talking
#
# **Predict:** whatever stays in the main conversation is sent again with each later request. After
# how many more questions has delegating paid for itself? These counts ignore the prompt cache,
# which makes repeated input cheaper, though no smaller.
#
# **Try** short files, with `LENGTH = 5`.

# %%
LENGTH = 100

alone = await explore("alone", LENGTH, follow_ups=3)
delegating = await explore("delegating", LENGTH, follow_ups=3)
print(f"Sent in all, in {lab.unit}:")
for more in range(len(alone)):
    winner = "alone" if alone[more] < delegating[more] else "delegating"
    print(f"{more} more: {alone[more]:,} alone, {delegating[more]:,} delegating, so {winner} wins")
