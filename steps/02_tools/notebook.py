# %% [markdown]
# # 2. Be the model
#
# First you call the tools yourself, and get exactly what a model would get. Then you take them
# away, to see which the agent can do without. Each experiment has a scratch copy of `tally`.
#
# `LIVE = True` puts a real model in place of the mock. The text describes what the mock does.

# %%
import subprocess
import sys
import textwrap

import anthropic

from course.lab import open_lab

LIVE = False
lab = open_lab(2, LIVE, version=2)

import main

from minicoder.tool import Call
from minicoder.tools.files import Files
from minicoder.tools.programs import program_tools

client = anthropic.Anthropic()


def tools_without(missing, project):
    tools = Files(project).tools() + program_tools(project)
    return [main.checked(tool, lab.options().yes) for tool in tools if tool.name not in missing]


# %% [markdown]
# ## Five tries at one edit
#
# `tally/split.py` has `-= 1` where it should have `+= 1`.
#
# **Predict:** only one of these five edits is saved. Which, and what is wrong with the others?
#
# **Try** `PATH = "tally/money.py"`, which has no such bug, and `PATH = "tally"`, a folder.

# %%
PATH = "tally/split.py"

with lab.fresh() as project:
    tools = {tool.name: tool for tool in Files(project).tools()}

    def call(name, **arguments):
        result = tools[name].attempt(Call("by-hand", name, {"file_path": PATH, **arguments}))
        main.say(f"{name} {arguments}")
        main.say(textwrap.indent(result.text[:250], "    ") + "\n")

    call("Edit", old_string="-= 1", new_string="+= 1")
    call("Read")
    call("Edit", old="-= 1", new="+= 1")
    call("Edit", old_string="share", new_string="part")
    call("Edit", old_string="-= 1", new_string="+= 1")
    if (project / PATH).is_file():
        with (project / PATH).open("a") as file:
            file.write("# saved from your editor\n")
    call("Edit", old_string="+= 1", new_string="+= 2")

# %% [markdown]
# No mistake raised an exception. Each came back as words that a model can act on.
#
# ## Take a tool away
#
# **Predict:** the agent has six tools. Without which of them does it fail to fix the test?
#
# **Try** `WITHOUT = [["Edit", "Write"]]`. The mock never edits through the shell. A real model may:
# go live, and read what it asks you to approve.

# %%
WITHOUT = [["Read"], ["Edit"], ["Bash"], ["Write", "Glob", "Grep"]]

for missing in WITHOUT:
    with lab.fresh(quiet=True) as project:
        messages = [{"role": "user", "content": "Fix the failing tests."}]
        main.run(client, tools_without(missing, project), messages)
    tests = subprocess.run([sys.executable, "-B", "-m", "unittest"], capture_output=True)
    outcome = "fixed" if tests.returncode == 0 else "not fixed"
    print(f"Without {', '.join(missing)}: {outcome}, after calling {lab.calls()}")
    main.say(textwrap.indent(lab.answer(), "    ") + "\n")

# %% [markdown]
# ## What a tool costs when nobody calls it
#
# **Predict:** you say only "Hello". How much of that request is the tools' descriptions?

# %%
with lab.fresh(quiet=True) as project:
    main.run(client, [], [{"role": "user", "content": "Hello"}])
    main.run(client, tools_without([], project), [{"role": "user", "content": "Hello"}])
bare, full = lab.sizes()[:2]
print(f"{bare} with no tools, {full} with all ({lab.unit}): the tools are {1 - bare / full:.0%}.")
