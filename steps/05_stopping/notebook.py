# %% [markdown]
# # 5. Pull the plug at every moment
#
# At a terminal you can press Ctrl+C at a moment or two. Here you stop a run after each of its
# events in turn, and resume it from the transcript every time. Then you give the server a bad day.
#
# `LIVE = True` puts a real model in place of the mock. The text describes what the mock does.

# %%
from contextlib import aclosing
from itertools import count
from unittest.mock import patch

import matplotlib.pyplot as plt

from course.lab import open_lab

LIVE = False
lab = open_lab(5, LIVE, version=2)

import main

from minicoder.console import say
from minicoder.events import Retrying, Stopped, TextDelta
from minicoder.history import INTERRUPTED
from minicoder.messages import text
from minicoder.model import ModelError
from minicoder.retry import MAX_RETRIES, backoff


async def run_to_the_end(session, prompt):
    return [event async for event in session.send([text(prompt)])]


# %% [markdown]
# ## Stop, then resume
#
# The API refuses a conversation in which a call has no result.
#
# **Predict:** is there a moment at which stopping leaves such a conversation behind?
#
# **Try** a command in place of the write: `PROMPT = "Run 'echo Pay Ada > todo.txt'"`.

# %%
PROMPT = 'Create todo.txt with "Pay Ada"'


async def stop_after(limit):
    """Close the run after this many events, not counting pieces of text, and give the last."""
    seen = []
    session = main.make_session(lab.options())
    async with aclosing(session.send([text(PROMPT)])) as events:
        async for event in events:
            if not isinstance(event, TextDelta):
                seen.append(event)
            if len(seen) == limit:
                break
    return seen[-1]


row = "{:<15}{!s:<14}{!s:<18}{:<10}{}"
print(row.format("stopped after", "file written", "told interrupted", "resumed", "file written"))
for limit in count(1):
    with lab.fresh() as project:
        todo = project / "todo.txt"
        last = await stop_after(limit)
        if isinstance(last, Stopped):  # the run had ended by itself
            break
        written = todo.exists()
        resumed = main.make_session(lab.options("--continue"))
        await run_to_the_end(resumed, "Carry on.")
    told = INTERRUPTED.text in str(lab.exchanges[-1].request)
    print(row.format(type(last).__name__, written, told, resumed.stopped.reason, todo.exists()))

# %% [markdown]
# Every resumed run finishes. Where a call was left open, the history answered it with
# "interrupted", and the model took it from there.
#
# ## A bad day
#
# Each day is a list of what goes wrong, request by request. So that you need not sit through them,
# the waits are a hundredth of their real length.
#
# **Predict:** how many overloads in a row does a run outlast?
#
# **Try** `DAYS = [["429"], ["500"], ["cut"], ["limit"], ["refusal"]]`. Which of them are not worth
# a retry? (Live, only the numbered ones happen.)

# %%
DAYS = [["529"] * 2, ["529"] * 6, ["529"] * 7]


def hurried(error, attempt):
    seconds = backoff(error, attempt)
    if seconds is None:
        return None
    return seconds / 100


for faults in DAYS:
    with lab.fresh(), patch("minicoder.retry.backoff", hurried):
        lab.mock.faults = list(faults)
        session = main.make_session(lab.options())
        events = await run_to_the_end(session, "Read README.md")
    waits = [event.seconds * 100 for event in events if isinstance(event, Retrying)]
    print(f"{' '.join(faults)}: retried {len(waits)}x, waiting {sum(waits):.1f} s,", end=" ")
    say(f"then {session.stopped.reason}. {session.stopped.detail}")

# %% [markdown]
# ## A crowd comes back
#
# `backoff` chooses each wait. Nothing is sent in this cell.
#
# **Predict:** 500 clients fail at the same instant, and keep failing. Do they all come back
# together?
#
# **Try** `CLIENTS = 5000`. Does a larger crowd spread out any further?

# %%
CLIENTS = 500

error = ModelError("Overloaded", 529)
clocks = [0.0] * CLIENTS  # when each client sends its next request
quarters = [number / 4 for number in range(132)]
for attempt in range(MAX_RETRIES):
    clocks = [clock + backoff(error, attempt) for clock in clocks]
    print(f"retry {attempt + 1} of {CLIENTS} clients is spread over", end=" ")
    print(f"{max(clocks) - min(clocks):.1f} s")
    plt.hist(clocks, bins=quarters, label=f"retry {attempt + 1}")
plt.gca().set(xlabel="seconds after the failure", ylabel="requests in a quarter of a second")
plt.legend()
plt.show()
