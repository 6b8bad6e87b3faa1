# %% [markdown]
# # 11. Both ends of the wire
#
# You speak to the chapter's server by hand, give it a new tool without touching the agent, and
# measure what many tools cost.
#
# `LIVE = True` puts a real model in place of the mock. The text describes what the mock does.

# %%
import json
from contextlib import AsyncExitStack

import matplotlib.pyplot as plt

from course.demos.mcp import DEMO
from course.lab import open_lab

LIVE = False
lab = open_lab(11, LIVE, version=2)

import main

from minicoder.console import say
from minicoder.mcp.client import started
from minicoder.messages import text
from minicoder.printer import Printer

# %% [markdown]
# ## Be the client
#
# **Predict:** the last two requests are both mistakes. One comes back as a result and one as an
# error of the protocol. Which is which, and who is meant to read each?
#
# **Try** other methods, as in `REQUESTS = [("ping", {}), ("resources/list", {})]`.

# %%
REQUESTS = [
    ("tools/list", {}),
    (
        "tools/call",
        {"name": "convert", "arguments": {"amount": 20, "source": "EUR", "target": "USD"}},
    ),
    ("tools/call", {"name": "convert", "arguments": {"amount": 20, "target": "gold"}}),
    ("tools/call", {"name": "teleport", "arguments": {}}),
]

server = {"command": "python", "args": ["rates_server.py"]}
with lab.fresh(DEMO.files) as project:
    async with started(server, project, project / "server.log") as client:
        await client.greet()
        for method, params in REQUESTS:
            print("->", method, json.dumps(params))
            try:
                print("<-", json.dumps(await client.request(method, params)), "\n")
            except ValueError as error:
                print("<-", error, "\n")

# %% [markdown]
# The result is for the model, which can mend its arguments. The error is for whoever wrote the
# client.
#
# The next two experiments need a server of your own. It is the chapter's, with other tools: one for
# each description that you give, and all of them work out a tip.

# %%
MY_SERVER = """
import json
import rates_server

usual_answer = rates_server.answer

def answer(method, params):
    if method == "tools/list":
        with open("tools.json") as file:
            return {"result": {"tools": json.load(file)}}
    if method == "tools/call":
        tip = params["arguments"]["amount"] * 0.15
        return {"result": {"content": [{"type": "text", "text": f"The tip is {tip:.2f}."}]}}
    return usual_answer(method, params)

rates_server.answer = answer
rates_server.main()
"""


async def ask_with_my_server(descriptions, prompt, quiet=False):
    amount = {"amount": {"type": "number"}}
    schema = {"type": "object", "properties": amount, "required": ["amount"]}
    specs = []
    for number, description in enumerate(descriptions):
        specs.append({"name": f"t{number}", "description": description, "inputSchema": schema})
    config = {"mcpServers": {"mine": {"command": "python", "args": ["mine.py"]}}}
    files = {"mine.py": MY_SERVER, "tools.json": json.dumps(specs), ".mcp.json": json.dumps(config)}
    options = lab.options()
    if not lab.live:  # a real model has to ask
        options.allowedTools.append("mcp__mine__*")
    with lab.fresh(DEMO.files | files, quiet=quiet):
        async with AsyncExitStack() as servers:
            foreign = await main.mcp_tools(trusted=True, stack=servers)
            session = main.Harness(options, [prompt], foreign).main_session()
            await main.show(session.send([text(prompt)]), Printer())
    if session.stopped.reason != "finished":
        say(f"With {len(descriptions)} tools the run failed. {session.stopped.detail}")


# %% [markdown]
# ## Be the server
#
# **Predict:** the tool is called `t0`, which says nothing. Does the agent use it?
#
# **Try** `DESCRIPTION = "Does the thing"`, with the same code behind it. The mock matches words
# where a real model would read, but neither has anything else to go on.

# %%
DESCRIPTION = "Calculate the tip on a bill"

await ask_with_my_server([DESCRIPTION], "Calculate the tip on a bill of 80.")
print("Your tool was used:", "mcp__mine__t0" in lab.calls())

# %% [markdown]
# ## Many tools
#
# **Predict:** how many small tools does it take to double a request that uses none of them?
#
# **Try** `COUNTS = [500, 5000]`.

# %%
COUNTS = [25, 100]

description = "Look up one figure in the accounts, given its amount in cents"
sizes = {}
for count in [0, *COUNTS]:
    await ask_with_my_server([description] * count, "Hello", quiet=True)
    if not lab.sizes():
        continue
    sizes[count] = lab.sizes()[0]
    print(f"{count} tools: {sizes[count]:,} ({sizes[count] / sizes[0]:.1f}x), in {lab.unit}")
plt.plot(list(sizes), list(sizes.values()), "o-")
plt.gca().set(xlabel="tools on the server", ylabel=lab.unit, title='The cost of "Hello"')
plt.ylim(bottom=0)
plt.show()
