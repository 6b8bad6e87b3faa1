# %% [markdown]
# # 9. Watch the context fill and empty
#
# The agent goes through a folder of logs that is larger than its window. You plot the size of each request,
# and then read what the model is left with.
#
# `LIVE = True` puts a real model in place of the mock, for a hundred requests or so. The text describes what
# the mock does.

# %%
import matplotlib.pyplot as plt

from course.demos.compaction import DEMO, ERRORS, PROMPT
from course.lab import open_lab

LIVE = False
lab = open_lab(9, LIVE)

import main

from minicoder.console import say
from minicoder.events import Notice
from minicoder.messages import text_of


async def survey(window, files=DEMO.files):
    lab.mock.window = window  # the mock refuses a longer request, as a real model would
    session = main.Assembly(lab.options("--context-window", str(window)), lab.fresh(files)).session()
    return [event async for event in session.send(PROMPT)]


# %% [markdown]
# ## Three windows
#
# **Predict:** sketch the three lines. Which window sends the most in all? Then look for the smallest window
# in which the task still finishes.

# %%
WINDOWS = [200_000, 10_000, 6_000]

plt.figure(figsize=(9, 4))
for window in WINDOWS:
    events, sizes = await survey(window), lab.sizes()
    found = sum(error in lab.answer() for error in ERRORS.values())
    print(f"window {window:>7,}: {events[-1].reason}, {found} of {len(ERRORS)} errors reported,", end=" ")
    print(f"largest request {max(sizes):,}, sent in all {sum(sizes):,} ({lab.unit})")
    [line] = plt.plot(range(1, len(sizes) + 1), sizes, ".-", label=f"window of {window:,}")
    if window < 2 * max(sizes):
        plt.axhline(window, color=line.get_color(), linestyle=":")
plt.gca().set(xlabel="request, summaries included", ylabel=lab.unit, ylim=(0, None))
plt.legend()
plt.show()

# %% [markdown]
# ## What was thrown away
#
# **Predict:** in the last run, the first log's error is in the answer. Is that log still in the conversation?

# %%
print(f"These figures are {lab.unit}.")
for event in events:
    if isinstance(event, Notice):
        say(event.text)
last = lab.exchanges[-1].request["messages"]
print("\nThe first log is still there:", "added expense 100 " in str(last))
say(f"\nThe conversation now opens with:\n{text_of(last[0]['content'])[:1200]}")

# %% [markdown]
# ## When there is too much to keep
#
# Three findings fit in any summary. **Predict:** what happens to the answer when every log has several?

# %%
PER_LOG = 8

noisy = {
    f"logs/day-{day:02}.log": "".join(
        f"09:{n:02} ERROR payment {day}-{n} was refused by the bank\n" for n in range(PER_LOG)
    )
    for day in range(24)
}
events = await survey(WINDOWS[-1], noisy)
print(f"{events[-1].reason}: the answer quotes {lab.answer().count('was refused')} of {24 * PER_LOG} errors.")
say("\n".join(line for line in lab.answer().splitlines() if "was refused" not in line))

# %% [markdown]
# The task finishes, and most of the detail is gone. The mock keeps count and owns up to that; do not rely on
# a real model to. Findings that must all survive belong in a file.
