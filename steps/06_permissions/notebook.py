# %% [markdown]
# # 6. Try commands against rules
#
# You write the rules, and the chapter's `Policy` judges each command. Until the last cell, commands are only
# judged and never run, so try whatever you like.
#
# `LIVE = True` puts a real model in place of the mock in that last cell.

# %%
import matplotlib.pyplot as plt
from matplotlib.colors import ListedColormap

from course.lab import open_lab

LIVE = False
lab = open_lab(6, LIVE)

import main

from minicoder.permissions.policy import Policy
from minicoder.printer import Printer
from minicoder.settings import Settings, parse_rules
from minicoder.tool import Access

project = lab.fresh({".env": "TALLY_TOKEN=made-up\n"})


def decide(command, allow, deny, mode="default"):
    settings = Settings(allow=parse_rules(allow), deny=parse_rules(deny), mode=mode)
    return Policy(project, settings).decide("Bash", Access("run", command))


# %% [markdown]
# ## Allow, Confirm or Deny?
#
# **Predict** the answer for each command. Five of them delete `README.md`: does the deny rule catch all five?

# %%
ALLOW = "Bash(python -m unittest *)"
DENY = "Bash(rm *)"
COMMANDS = [
    "ls data",
    "cat .env",
    "echo 'rm README.md'",
    "python -m unittest -v",
    "python -m unittest > README.md",
    "rm README.md",
    "python -m unittest && rm README.md",
    "echo $(rm README.md)",
    "x=rm; $x README.md",
    "python -c \"import os; os.remove('README.md')\"",
]

for command in COMMANDS:
    decision = decide(command, ALLOW, DENY)
    print(f"{type(decision).__name__:<9}{command}\n{'':<13}{decision.reason.replace(str(project), '.')}")

# %% [markdown]
# It catches three. The other two get as far as a question, and no further.
#
# ## The same commands in every mode
#
# **Predict:** in which mode does a deletion get through unasked, in spite of the deny rule? Afterwards, set
# `ALLOW = "Bash(python *)"` above and run both cells again.

# %%
MODES = ["plan", "dontAsk", "default", "acceptEdits", "bypassPermissions"]
KINDS = {"Allow": "#bfe3c0", "Confirm": "#fbe7a1", "Deny": "#f2b8b5"}

grid = [[type(decide(command, ALLOW, DENY, mode)).__name__ for mode in MODES] for command in COMMANDS]
for mode, kind in zip(MODES, grid[-1], strict=True):
    print(f"The last command in {mode}: {kind}")
figure, axis = plt.subplots(figsize=(10, 4.5), layout="constrained")
shades = [[list(KINDS).index(kind) for kind in row] for row in grid]
axis.imshow(shades, cmap=ListedColormap(list(KINDS.values())), vmin=0, vmax=2, aspect="auto")
for y, row in enumerate(grid):
    for x, kind in enumerate(row):
        axis.text(x, y, kind, ha="center", va="center")
axis.set_xticks(range(len(MODES)), MODES)
axis.set_yticks(range(len(COMMANDS)), COMMANDS, parse_math=False)
plt.show()

# %% [markdown]
# A rule judges the command line, and cannot see inside the program that it starts.
#
# ## What the model is told
#
# This cell runs for real, in a scratch copy. **Predict:** does the harmless `ls` run, at least?

# %%
project = lab.fresh({".env": "TALLY_TOKEN=made-up\n"})
session = main.Assembly(lab.options("--disallowedTools", DENY), project).session()
await main.answer(session, "Run `ls && rm README.md`", Printer())
print("README.md is still there:", (project / "README.md").exists())
