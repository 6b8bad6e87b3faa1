# %% [markdown]
# # 4. When does starting early pay?
#
# The same reply, with the same four calls, is run in three ways while you change how fast the model speaks.
# The times are measured on your machine, so they vary a little.
#
# `LIVE = True` puts a real model in place of the mock. It speaks at its own pace, whatever you set.

# %%
import asyncio
import time
from contextlib import aclosing
from dataclasses import replace
from itertools import cycle

import matplotlib.pyplot as plt

from course.lab import open_lab

LIVE = False
lab = open_lab(4, LIVE)

import main

from minicoder.events import Reply, ToolFinished, ToolStarted
from minicoder.loop import run
from minicoder.messages import text

PROMPT = "Read README.md, read tally/split.py, read tally/money.py and read tally/ledger.py"
agent = main.assemble(lab.options())

# %% [markdown]
# Reading a small file takes no time, so each call gets a delay, as a search of a large project would have.
# All three ways use the chapter's own loop. **Early** leaves it alone. **Together** holds the reply back
# until it is whole, and then the calls run side by side. **Serial** also denies that any call is read-only,
# so each waits for the one before.


# %%
WAYS = ["serial", "together", "early"]


async def race(way, pace, delays):
    """Run the first reply and its calls. Give when the reply ended, and each call's start and end."""
    lab.mock.pace, delays, began = pace, cycle(delays), time.perf_counter()
    timing = {"reply": None, "calls": [], "early": 0}

    async def model(request):
        held = []
        async with aclosing(agent.model(request)) as events:
            async for event in events:
                held.append(event)
                if isinstance(event, Reply):
                    timing["reply"] = time.perf_counter() - began
                while held and (way == "early" or timing["reply"]):
                    yield held.pop(0)

    def slowed(tool):
        async def slow(call):
            start = time.perf_counter() - began
            await asyncio.sleep(next(delays))
            result = await tool.run(call)
            timing["calls"].append((start, time.perf_counter() - began))
            return result

        serial = replace(tool, run=slow, access=lambda call: replace(tool.access(call), read_only=False))
        return serial if way == "serial" else replace(tool, run=slow)

    racer = replace(agent, model=model, tools=[slowed(tool) for tool in agent.tools])
    async with aclosing(run(racer, [], [text(PROMPT)])) as events:
        async for event in events:
            if isinstance(event, ToolStarted) and timing["reply"] is None:
                timing["early"] += 1
            elif isinstance(event, Reply):
                waiting = sum(block["type"] == "tool_use" for block in event.content)
            elif isinstance(event, ToolFinished) and not (waiting := waiting - 1):
                break
    return timing | {"total": time.perf_counter() - began}


warm_up = await race("early", 0, [0])  # the first request also loads the SDK and connects

# %% [markdown]
# ## One race
#
# **Predict:** the first call is the slow one. In what order do the three finish? Then move the slow call to
# the end, and see what is left of early's lead over together.

# %%
PACE = 100  # the mock's tokens a second
DELAYS = [0.3, 0.05, 0.05, 0.05]  # seconds for each call

figure, axes = plt.subplots(3, sharex=True, figsize=(7, 5.5), layout="constrained")
for axis, way in zip(axes, WAYS, strict=True):
    timing = await race(way, PACE, DELAYS)
    print(f"{way}: {timing['early']} calls started during the reply, {timing['total']:.2f} s in all")
    axis.barh("reply", timing["reply"], color="grey")
    for number, (start, end) in enumerate(sorted(timing["calls"]), 1):
        axis.barh(f"call {number}", end - start, left=start, color="C0")
    axis.set(title=way)
    axis.invert_yaxis()
axes[-1].set(xlabel="seconds")
plt.show()

# %% [markdown]
# ## Change the pace
#
# **Predict:** as the model gets faster, which gap closes: serial to together, or together to early?

# %%
PACES = [100, 300, 2000]

totals = {way: [(await race(way, pace, DELAYS))["total"] for pace in PACES] for way in WAYS}
for pace, serial, together, early in zip(PACES, *totals.values(), strict=True):
    print(f"pace {pace:>4}: together saves {serial - together:.2f} s, early another {together - early:.2f} s")
for way in WAYS:
    plt.semilogx(PACES, totals[way], "o-", label=way)
plt.xticks(PACES, PACES)
plt.gca().set(xlabel="the mock's tokens a second", ylabel="seconds until the last result", ylim=(0, None))
plt.legend()
plt.show()

# %% [markdown]
# Starting early hides a call behind the rest of the reply, and a fast model leaves little to hide behind.
