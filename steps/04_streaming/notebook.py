# %% [markdown]
# # 4. When does starting early pay?
#
# The same reply, with the same four calls, is run in three ways while you change how fast the model
# speaks. The times are measured on your machine, so they vary a little.
#
# `LIVE = True` puts a real model in place of the mock. It speaks at its own pace, whatever you set.

# %%
import asyncio
import time
from contextlib import aclosing
from dataclasses import dataclass, replace
from itertools import cycle

import matplotlib.pyplot as plt

from course.lab import open_lab

LIVE = False
lab = open_lab(4, LIVE, version=2)

import main

from minicoder.events import Reply, ToolFinished
from minicoder.history import History
from minicoder.instructions import Instructions
from minicoder.loop import Agent, run
from minicoder.messages import text
from minicoder.prompt import system_prompt
from minicoder.streaming import anthropic_model

# %% [markdown]
# Reading a small file takes no time, so each call gets a delay, as a search of a large project
# would have. All three ways use the chapter's own loop. **Early** leaves it alone. **Together**
# holds the reply back until it is whole, and then the calls run side by side. **Serial** denies
# that any call is read-only, so each waits for the reply, and then for the call before it.

# %%
WAYS = ["serial", "together", "early"]
PROMPT = "Read README.md, read tally/split.py, read tally/money.py and read tally/ledger.py"


def held_back(model):
    async def stream(request):
        events = [event async for event in model(request)]
        for event in events:
            yield event

    return stream


def never_read_only(tool):
    return replace(tool, access=lambda call: replace(tool.access(call), read_only=False))


def slowed(tool, delays, spans):
    async def slow(call):
        start = time.time()
        await asyncio.sleep(next(delays))
        result = await tool.run(call)
        spans.append((start, time.time()))
        return result

    return replace(tool, run=slow)


async def one_round(agent):
    """The first reply and its calls, and no more."""
    async with aclosing(run(agent, History(), [text(PROMPT)])) as events:
        async for event in events:
            if isinstance(event, Reply):
                unanswered = len(lab.calls())
            if isinstance(event, ToolFinished):
                unanswered -= 1
                if unanswered == 0:
                    return


@dataclass
class Timing:
    """In seconds, from when the request arrived."""

    reply: float
    calls: list[tuple[float, float]]  # the start and end of each

    def total(self):
        ends = [end for start, end in self.calls]
        return max([self.reply, *ends])


async def race(way, pace, delays):
    spans = []
    next_delays = cycle(delays)
    with lab.fresh() as project:
        lab.mock.pace = pace
        model = anthropic_model(main.MODEL)
        tools = main.make_tools(lab.options(), Instructions(project))
        tools = [slowed(tool, next_delays, spans) for tool in tools]
        if way == "together":
            model = held_back(model)
        if way == "serial":
            tools = [never_read_only(tool) for tool in tools]
        await one_round(Agent(model, system_prompt(project), tools))
    reply = lab.exchanges[0]
    calls = [(start - reply.arrived, end - reply.arrived) for start, end in sorted(spans)]
    return Timing(reply.spans[-1].end - reply.arrived, calls)


# %% [markdown]
# ## One race
#
# **Predict:** the first call is the slow one. In what order do the three ways finish?
#
# **Try** `DELAYS = [0.05, 0.05, 0.05, 0.3]`, and see what is left of early's lead over together.

# %%
DELAYS = [0.3, 0.05, 0.05, 0.05]  # seconds for each call

timings = {way: await race(way, 100, DELAYS) for way in WAYS}
figure, axes = plt.subplots(3, sharex=True, figsize=(7, 5.5), layout="constrained")
for axis, (way, timing) in zip(axes, timings.items(), strict=True):
    early = [start for start, end in timing.calls if start < timing.reply]
    lengths = [round(end - start, 2) for start, end in timing.calls]
    print(f"{way}: {timing.total():.2f} s. Calls took {lengths}; {len(early)} began mid-reply.")
    axis.barh("reply", timing.reply, color="grey")
    for number, (start, end) in enumerate(timing.calls, 1):
        axis.barh(f"call {number}", end - start, left=start, color="C0")
    axis.set(title=way)
    axis.invert_yaxis()
axes[-1].set(xlabel="seconds")
plt.show()

# %% [markdown]
# ## Change the pace
#
# **Predict:** as the model gets faster, which gap closes: serial to together, or together to early?
#
# **Try** `PACES = [500, 1000]`, to look between the last two points.

# %%
PACES = [100, 300, 2000]  # the mock's tokens a second

totals = {way: [] for way in WAYS}
for pace in PACES:
    for way in WAYS:
        timing = await race(way, pace, [0.3, 0.05, 0.05, 0.05])
        totals[way].append(timing.total())
    serial, together, early = [totals[way][-1] for way in WAYS]
    print(f"pace {pace}: together saves {serial - together:.2f} s,", end=" ")
    print(f"and early another {together - early:.2f} s")

for way in WAYS:
    plt.plot([str(pace) for pace in PACES], totals[way], "o-", label=way)
plt.gca().set(xlabel="the mock's tokens a second", ylabel="seconds until the last result")
plt.ylim(bottom=0)
plt.legend()
plt.show()

# %% [markdown]
# Starting early hides a call behind the rest of the reply, and a fast model leaves little to hide
# behind.
