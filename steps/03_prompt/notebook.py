# %% [markdown]
# # 3. Where does a rule count?
#
# You write one rule, move it from file to file, and see when it reaches the model and by what road.
#
# `LIVE = True` puts a real model in place of the mock. The text describes what the mock does.

# %%
import re
from contextlib import nullcontext, redirect_stdout
from io import StringIO

import matplotlib.pyplot as plt

from course.lab import open_lab

LIVE = False
lab = open_lab(3, LIVE)

import main

from minicoder.loop import run


async def attempt(files, prompt):
    lab.fresh(files)
    with nullcontext() if LIVE else redirect_stdout(StringIO()):  # live, you must see the questions
        await run(main.assemble(lab.options()), [], prompt)
    return lab.exchanges[-1].request


# %% [markdown]
# ## One rule, six places
#
# **Predict:** the agent reads `README.md` and `tally/split.py`. From which of these places is the rule
# obeyed? Then change the prompt to read `tests/test_tally.py`, and predict again.

# %%
RULE = "End every answer with `Over and out.`"
PLACES = ["AGENTS.md", ".claude/rules/radio.md", "../home/.claude/CLAUDE.md"]
PLACES += ["tally/AGENTS.md", "tests/AGENTS.md", "README.md"]
PROMPT = "Read README.md and read tally/split.py"

for place in PLACES:
    request = await attempt({place: RULE}, PROMPT)
    road = next((part for part in ("system", "messages") if RULE in str(request[part])), "nothing")
    obeyed = lab.answer().endswith("Over and out.")
    print(f"{place:<28}sent in {road:<10}{'obeyed' if obeyed else 'not obeyed'}")

# %% [markdown]
# A folder's rules travel only once a file there is touched. The rule in `README.md` did reach the model, but
# as a file's content, which the system prompt says is data. The mock always keeps that distinction. Whether a
# real model does is worth finding out live.
#
# ## Two files
#
# **Predict:** the project's `AGENTS.md` asks for a line in the changelog. A colleague adds a `CLAUDE.md`
# about something else. Is the changelog rule still sent?

# %%
for content in ["Use British spelling.", "Use British spelling. @AGENTS.md"]:
    request = await attempt({"CLAUDE.md": content}, "Hello")
    print(f"{content!r}: changelog rule {'sent' if 'CHANGELOG.md' in str(request['system']) else 'lost'}")

# %% [markdown]
# `AGENTS.md` is only the fallback, and an import brings it back.
#
# ## The size of each layer
#
# **Predict:** how many one-line rules does it take to outweigh all the rest of the prompt?

# %%
RULES = 20

lab.fresh({"AGENTS.md": "".join(f"- Rule {n}: keep every amount in whole cents.\n" for n in range(RULES))})
system = main.assemble(lab.options()).system
layers = {layer.splitlines()[0]: len(layer) for layer in re.split(r"(?m)^# ", system)[1:]}
print(f"The rules are {layers['Project rules'] / len(system):.0%} of the system prompt.")
plt.barh(list(layers), list(layers.values()))
plt.gca().invert_yaxis()
plt.gca().set(xlabel="characters, sent with every request", title="The system prompt, top to bottom")
plt.show()
