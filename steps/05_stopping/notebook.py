# %% [markdown]
# # 5. Pull the plug at every moment
#
# At a terminal you can press Ctrl+C at a moment or two. Here you stop a run after each of its events in turn,
# and resume it from the transcript every time. Then you give the server a bad day.
#
# `LIVE = True` puts a real model in place of the mock. The text describes what the mock does.

# %%
from contextlib import aclosing
from itertools import accumulate

import matplotlib.pyplot as plt

from course.lab import open_lab

LIVE = False
lab = open_lab(5, LIVE)

import main

from minicoder.events import Retrying, TextDelta, ThinkingDelta
from minicoder.model import ModelError
from minicoder.recovery import MAX_RETRIES, backoff

# %% [markdown]
# ## Stop, then resume
#
# The API refuses a conversation in which a call has no result.
#
# **Predict:** is there a moment at which stopping leaves such a conversation behind?

# %%
PROMPT = 'Create todo.txt with "Pay Ada"'


async def stop_after(count):
    """Stop the run after this many events, not counting words. Give the last, or None if there were fewer."""
    session, transcript = main.assemble(lab.options())
    try:
        async with aclosing(session.send(PROMPT)) as events:
            async for event in events:
                if not isinstance(event, TextDelta | ThinkingDelta) and not (count := count - 1):
                    return event
    finally:
        transcript.lock.release()  # as the end of the process would


print(f"{'stopped after':<15}{'file written':<14}{'told interrupted':<18}{'resumed':<10}file written")
for count in range(1, 20):
    todo = lab.fresh() / "todo.txt"
    if not (event := await stop_after(count)):
        break
    written = todo.exists()
    session, _ = main.assemble(lab.options("--continue"))
    events = [each async for each in session.send("Carry on.")]
    told = "call was interrupted" in str(lab.exchanges[-1].request)
    print(f"{type(event).__name__:<15}{written!s:<14}{told!s:<18}{events[-1].reason:<10}{todo.exists()}")

# %% [markdown]
# Every resumed run finishes. Where a call was left open, the history answered it with "interrupted", and the
# model took it from there.
#
# ## A bad day
#
# **Predict:** how many overloads in a row does a run outlast? The mock also knows `"429"`, `"500"`, `"cut"`,
# `"limit"` and `"refusal"`: which of them are not worth a retry? (Live, only the numbered ones happen.)

# %%
DAYS = [["529"] * 2, ["529"] * 6, ["529"] * 7]

for faults in DAYS:
    lab.fresh()
    lab.mock.faults = list(faults)
    session, _ = main.assemble(lab.options())
    events = [each async for each in session.send("Read README.md")]
    retries = sum(isinstance(each, Retrying) for each in events)
    print(f"{len(faults)} faults: {retries} retries, then {events[-1].reason}. {events[-1].detail}")
lab.mock.faults = []

# %% [markdown]
# ## A crowd comes back
#
# That was quick, because the mock says how long to wait and asks for very little. When a server does not say,
# `backoff` chooses. Nothing is sent in this cell.
#
# **Predict:** 500 clients fail at the same instant, and keep failing. Do they all come back together?

# %%
CLIENTS = 500

error = ModelError("Overloaded", 529)
waits = [[backoff(error, attempt) for attempt in range(MAX_RETRIES)] for _ in range(CLIENTS)]
for number, times in enumerate(zip(*map(accumulate, waits), strict=True), 1):
    print(f"retry {number} is spread over {max(times) - min(times):.1f} s")
    plt.hist(times, bins=[quarter / 4 for quarter in range(132)], label=f"retry {number}")
plt.gca().set(xlabel="seconds after the failure", ylabel="requests in a quarter of a second")
plt.legend()
plt.show()
