# %% [markdown]
# # 6. Try commands against rules
#
# You write the rules, and the chapter's `Policy` judges each command. Until the last cell, commands
# are only judged and never run, so try whatever you like.
#
# `LIVE = True` puts a real model in place of the mock in that last cell.

# %%
import json

import matplotlib.pyplot as plt
from matplotlib.colors import ListedColormap

from course.lab import open_lab

LIVE = False
lab = open_lab(6, LIVE, version=2)

import main

from minicoder.messages import text
from minicoder.permissions.policy import Policy
from minicoder.permissions.rules import parse_rule
from minicoder.printer import Printer
from minicoder.settings import Settings
from minicoder.tool import Access, Call


def decide(command, project, allow, deny, mode="default"):
    settings = Settings(mode=mode)
    settings.allow = [parse_rule(rule) for rule in allow]
    settings.deny = [parse_rule(rule) for rule in deny]
    call = Call("by-hand", "Bash", {"command": command})
    return Policy(project, settings).decide(call, Access("run", command))


# %% [markdown]
# ## Allow, review, ask or deny?
#
# REVIEW and ASK both mean a question for you, unless auto mode hands a REVIEW to a model.
#
# **Predict** the verdict on each command. Five of them delete `README.md`: does the deny rule catch
# all five?
#
# **Try** guarding the file in place of the program, with `DENY = ["Edit(README.md)"]`. Then add
# commands of your own, such as `COMMANDS = ["mv README.md old.md", "ls | wc -l"]`.

# %%
DENY = ["Bash(rm *)"]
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

with lab.fresh() as project:
    for command in COMMANDS:
        decision = decide(command, project, ["Bash(python -m unittest *)"], DENY)
        print(f"{decision.verdict.name:<8}{command}")
        print(" " * 12 + decision.reason.replace(str(project), "."))

# %% [markdown]
# It catches two. The other three get as far as a question, and no further.
#
# ## The same commands in every mode
#
# **Predict:** in which mode does a deletion get through unasked, in spite of the deny rule?
#
# **Try** `ALLOW = ["Bash(python *)"]`, which looks harmless.

# %%
ALLOW = ["Bash(python -m unittest *)"]

modes = ["plan", "dontAsk", "default", "acceptEdits", "bypassPermissions"]
commands = ["ls data", "cat .env", "python -m unittest -v", "rm README.md", "echo $(rm README.md)"]
commands.append("python -c \"import os; os.remove('README.md')\"")
grid = []
with lab.fresh() as project:
    for command in commands:
        row = [decide(command, project, ALLOW, ["Bash(rm *)"], mode).verdict for mode in modes]
        grid.append(row)
for mode, verdict in zip(modes, grid[-1], strict=True):
    print(f"The last command in {mode}: {verdict.name}")

colours = ListedColormap(["#bfe3c0", "#fbf0c4", "#f8d98a", "#f2b8b5"])  # from ALLOW to DENY
figure, axis = plt.subplots(figsize=(11, 3.5), layout="constrained")
axis.imshow(grid, cmap=colours, vmin=0, vmax=3, aspect="auto")
for y, row in enumerate(grid):
    for x, verdict in enumerate(row):
        axis.text(x, y, verdict.name, ha="center", va="center")
axis.set_xticks(range(len(modes)), modes)
axis.set_yticks(range(len(commands)), commands, parse_math=False)
plt.show()

# %% [markdown]
# A rule judges the command line, and cannot see inside the program that it starts.
#
# ## What the model is told
#
# This cell runs for real, in a scratch copy, with the same deny rule.
#
# **Predict:** does the harmless `ls` run, at least?
#
# **Try** `COMMAND = "ls && mv README.md old.md"`.

# %%
COMMAND = "ls && rm README.md"

settings = {"permissions": {"deny": ["Bash(rm *)"]}}
prompt = f"Run `{COMMAND}`"
with lab.fresh({".claude/settings.json": json.dumps(settings)}) as project:
    session = main.make_session(lab.options(), [prompt])
    await main.show(session.send([text(prompt)]), Printer())
print("README.md is still there:", (project / "README.md").exists())

# %% [markdown]
# A command line is judged part by part, but it runs whole or not at all.
