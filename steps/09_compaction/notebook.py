# %% [markdown]
# # 9. Watch the context fill and empty
#
# The agent goes through a folder of logs that is larger than its window. You plot the size of each
# request, and then read what the model is left with.
#
# `LIVE = True` puts a real model in place of the mock, for a hundred and fifty requests or so. The
# text describes what the mock does.

# %%
import matplotlib.pyplot as plt

from course.demos.compaction import DEMO, ERRORS, PROMPT
from course.lab import open_lab

LIVE = False
lab = open_lab(9, LIVE, version=2, max_requests=200)

import main

from minicoder.console import say
from minicoder.events import Notice, ToolStarted
from minicoder.messages import text_of
from minicoder.subagent import report

MAX_REPLIES = 60  # with room to spare, the task needs 26


async def survey(window, logs):
    """Run the task in this window, and say how it ended. Gives its answer and its events."""
    events = []
    with lab.fresh(logs):
        lab.mock.window = window  # the mock refuses a longer request, as a real model would
        options = lab.options(f"--context-window={window}", f"--max-turns={MAX_REPLIES}")
        session = main.Harness(options, [PROMPT]).main_session()
        result = await report(session, PROMPT, events.append)  # it joins an answer that was cut
    say(f"Window of {window:,}: {ending(session.stopped, events)}")
    if result.is_error:
        return "", events
    return result.text, events


def ending(stopped, events):
    if not lab.sizes():
        return (
            "nothing was answered. The system prompt and the tools leave no room for the task, "
            f"and no compaction shortens them. ({stopped.detail})"
        )
    calls = [event.title for event in events if isinstance(event, ToolStarted)]
    work = f"{len(calls)} calls, of which {len(calls) - len(set(calls))} repeated an earlier one"
    if stopped.reason == "finished":
        return f"an answer after {work}."
    return f"no answer after {work}. {stopped.detail}"


# %% [markdown]
# ## Three windows
#
# **Predict:** sketch the three lines. Which window sends the most in all?
#
# **Try** `WINDOWS = [2500, 1000]`, and look for the smallest in which the task is still done. What
# does the agent have to do again after each summary?

# %%
WINDOWS = [200_000, 10_000, 6_000]

runs = {}
for window in WINDOWS:
    answer, events = await survey(window, DEMO.files)
    sizes = lab.sizes()
    if sizes:
        runs[window] = sizes
        reported = [error for error in ERRORS.values() if error in answer]
        print(f"    {len(reported)} of {len(ERRORS)} errors reported.", end=" ")
        print(f"Largest request {max(sizes):,}, sent in all {sum(sizes):,} ({lab.unit}).")

if runs:
    plt.figure(figsize=(9, 4))
    for window, sizes in runs.items():
        [line] = plt.plot(range(1, len(sizes) + 1), sizes, ".-", label=f"window of {window:,}")
        if window < 2 * max(sizes):
            plt.axhline(window, color=line.get_color(), linestyle=":")
    plt.gca().set(xlabel="request, summaries included", ylabel=lab.unit, ylim=(0, None))
    plt.legend()
    plt.show()

# %% [markdown]
# ## What was thrown away
#
# **Predict:** the first log's error is in the answer. Is that log still in the conversation?
#
# **Try** `WINDOW = 200_000`, and `WINDOW = 1000`.

# %%
WINDOW = 6_000

answer, events = await survey(WINDOW, DEMO.files)
for event in events:
    if isinstance(event, Notice):
        say(event.text)
if lab.sizes():
    messages = lab.exchanges[-1].request["messages"]
    print("\nThe first log is still there:", "added expense 100 " in str(messages))
    say(f"\nThe last request opens with:\n{text_of(messages[0]['content'])[:1200]}")

# %% [markdown]
# ## When there is too much to keep
#
# Three findings fit in any summary.
#
# **Predict:** what happens to the answer when every log has eight?
#
# **Try** `PER_LOG = 1`.

# %%
PER_LOG = 8

logs = {}
for day in range(24):
    lines = [f"ERROR payment {day}-{number} was refused by the bank\n" for number in range(PER_LOG)]
    logs[f"logs/day-{day:02}.log"] = "".join(lines)
answer, events = await survey(6_000, logs)
print(f"The answer quotes {answer.count('was refused')} of {24 * PER_LOG} errors. The rest:")
for line in answer.splitlines():
    if "was refused" not in line:
        say(line)

# %% [markdown]
# The task finishes, and most of the detail is gone. The mock keeps count and owns up to that; do
# not rely on a real model to. Findings that must all survive belong in a file.
