# %% [markdown]
# # 3. Where does a rule count?
#
# You write one rule, move it from file to file, and see when it reaches the model and by what road.
#
# `LIVE = True` puts a real model in place of the mock. The text describes what the mock does.

# %%
import anthropic
import matplotlib.pyplot as plt

from course.lab import open_lab

LIVE = False
lab = open_lab(3, LIVE, version=2)

import main

from minicoder.history import History
from minicoder.instructions import Instructions
from minicoder.messages import text, text_of
from minicoder.prompt import system_prompt

client = anthropic.Anthropic()


def last_request(files, prompt):
    """Run the agent in a project with these files added, and give all that the model last saw."""
    with lab.fresh(files, quiet=True) as project:
        instructions = Instructions(project)
        system = system_prompt(project, instructions.at_start())
        history = History()
        history.add("user", [text(prompt)])
        main.run(client, system, main.make_tools(lab.options(), instructions), history)
    return lab.exchanges[-1].request


# %% [markdown]
# ## One rule, six places
#
# **Predict:** the agent reads `README.md` and `tally/split.py`. From which of these places is the
# rule obeyed?
#
# **Try** `PROMPT = "Read tests/test_tally.py"`, and predict again.

# %%
PROMPT = "Read README.md and read tally/split.py"

ending = "Over and out."
places = ["AGENTS.md", "CLAUDE.local.md", "../home/.claude/CLAUDE.md"]
places += ["tally/AGENTS.md", "tests/AGENTS.md", "README.md"]
for place in places:
    request = last_request({place: f"End every answer with `{ending}`"}, PROMPT)
    if ending in text_of(request["system"]):
        road = "in the system prompt"
    elif ending in str(request["messages"]):
        road = "with a tool's result"
    else:
        road = "never sent"
    outcome = "obeyed" if lab.answer().endswith(ending) else "not obeyed"
    print(f"{place:<28}{road:<23}{outcome}")

# %% [markdown]
# A folder's rules travel only once a file there is touched. The rule in `README.md` did reach the
# model, but as a file's content, which the system prompt says is data. The mock always keeps that
# distinction. Whether a real model does is worth finding out live.
#
# ## Two files
#
# **Predict:** the project's `AGENTS.md` asks for a line in the changelog. A colleague adds a
# `CLAUDE.md` about something else. Is the changelog rule still sent?
#
# **Try** `COLLEAGUES_FILE = "tally/CLAUDE.md"`.

# %%
COLLEAGUES_FILE = "CLAUDE.md"

request = last_request({COLLEAGUES_FILE: "Use British spelling."}, "Read tally/split.py")
print("The spelling rule is sent:", "British spelling" in str(request))
print("The changelog rule is sent:", "CHANGELOG.md" in text_of(request["system"]))

# %% [markdown]
# In each folder, `AGENTS.md` is only the fallback: a `CLAUDE.md` beside it hides all of it.
#
# ## The size of each layer
#
# **Predict:** how many one-line rules does it take to outweigh all the rest of the prompt?
#
# **Try** `RULES = 5` and `RULES = 100`.

# %%
RULES = 20

rules = "".join(f"- Rule {number}: keep every amount in whole cents.\n" for number in range(RULES))
with lab.fresh({"AGENTS.md": rules}) as project:
    system = system_prompt(project, Instructions(project).at_start())

sizes = {}
for layer in system.removeprefix("# ").split("\n\n# "):
    title = layer.splitlines()[0]
    sizes[title] = len(layer)
print(f"The rules are {sizes['Project rules'] / len(system):.0%} of the system prompt.")
plt.barh(list(sizes), list(sizes.values()))
plt.gca().invert_yaxis()
plt.gca().set(xlabel="characters in every request", title="The system prompt, top to bottom")
plt.show()
