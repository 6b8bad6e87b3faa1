# %% [markdown]
# # 2. Be the model
#
# First you call the tools yourself, and get exactly what a model would get. Then you take them away, one at a
# time, to see which the agent can do without. All of it happens in a scratch copy of `tally`.
#
# `LIVE = True` puts a real model in place of the mock. The text describes what the mock does.

# %%
import subprocess
import sys
import textwrap
from contextlib import nullcontext, redirect_stdout
from dataclasses import replace
from io import StringIO

from course.lab import open_lab

LIVE = False
lab = open_lab(2, LIVE)

import main

from minicoder.console import say
from minicoder.loop import answer, run
from minicoder.tool import Call
from minicoder.tools.files import file_tools

# %% [markdown]
# ## Five tries at one edit
#
# `tally/split.py` has `-= 1` where it should have `+= 1`.
#
# **Predict:** only one of these five edits is saved. Which, and what is wrong with each of the others?

# %%
project = lab.fresh()
tools, path = file_tools(project), "tally/split.py"


async def call(name, **arguments):
    await answer(tools, Call("by-hand", name, {"file_path": path, **arguments}))


await call("Edit", old_string="-= 1", new_string="+= 1")
await call("Read")
await call("Edit", old="-= 1", new="+= 1")
await call("Edit", old_string="share", new_string="part")
await call("Edit", old_string="-= 1", new_string="+= 1")
(project / path).write_text((project / path).read_text() + "# saved from your editor\n")
await call("Edit", old_string="+= 1", new_string="+= 2")

# %% [markdown]
# No mistake raised an exception. Each came back as words that a model can act on. Add a call of your own:
# what does `Read` say about a folder, or `Write` about a file that you have not read?
#
# ## Take a tool away
#
# **Predict:** the agent has six tools. Without which of them does it fail to fix the test?

# %%
WITHOUT = [["Read"], ["Edit"], ["Bash"], ["Write", "Glob", "Grep"]]

for missing in WITHOUT:
    project = lab.fresh()
    agent = main.assemble(lab.options())
    agent = replace(agent, tools=[tool for tool in agent.tools if tool.name not in missing])
    with nullcontext() if LIVE else redirect_stdout(StringIO()):  # live, you must see the questions
        await run(agent, [], "Fix the failing tests.")
    fixed = not subprocess.run([sys.executable, "-B", "-m", "unittest"], capture_output=True).returncode
    calls = [b["name"] for each in lab.exchanges for b in each.content if b["type"] == "tool_use"]
    print(f"Without {', '.join(missing)}: {'fixed' if fixed else 'not fixed'}, after calling {calls}")
    say(textwrap.indent(lab.answer(), "    ") + "\n")

# %% [markdown]
# The mock never edits through the shell. A real model may: go live with `[["Edit", "Write"]]`, and read what
# it asks you to approve.
#
# ## What a tool costs when nobody calls it
#
# **Predict:** you say only "Hello". How much of that request is the tools' descriptions?

# %%
lab.fresh()
agent = main.assemble(lab.options())
for offered in ([], agent.tools):
    await run(replace(agent, tools=offered), [], "Hello")
bare, full = lab.sizes()[0], lab.sizes()[-1]
print(f"\n{bare} with no tools, {full} with all ({lab.unit}): the tools are {1 - bare / full:.0%}.")
