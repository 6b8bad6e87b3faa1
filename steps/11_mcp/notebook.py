# %% [markdown]
# # 11. Both ends of the wire
#
# You speak to the chapter's server by hand, give it a new tool without touching the agent, and measure what
# many tools cost.
#
# `LIVE = True` puts a real model in place of the mock. The text describes what the mock does.

# %%
import json
from contextlib import AsyncExitStack

import matplotlib.pyplot as plt

from course.demos.mcp import DEMO
from course.lab import open_lab

LIVE = False
lab = open_lab(11, LIVE)

import main

from minicoder.mcp.config import read_servers
from minicoder.mcp.connection import Refused, connect
from minicoder.printer import Printer
from minicoder.process import Output

# %% [markdown]
# ## Be the client
#
# **Predict:** the last two requests are both mistakes. One comes back as a result and one as an error of the
# protocol. Which is which, and who is meant to read each?

# %%
REQUESTS = [
    ("tools/list", {}),
    ("tools/call", {"name": "convert", "arguments": {"amount": 20, "source": "EUR", "target": "USD"}}),
    ("tools/call", {"name": "convert", "arguments": {"amount": 20, "source": "EUR", "target": "gold"}}),
    ("tools/call", {"name": "teleport", "arguments": {}}),
]

project = lab.fresh(DEMO.files)
[server] = read_servers(project / ".mcp.json")
async with connect(server, project, Output(2000)) as connection:
    for method, params in REQUESTS:
        print("->", method, json.dumps(params))
        try:
            print("<-", json.dumps(await connection.request(method, params)), "\n")
        except Refused as error:
            print("<- protocol error", error.code, error, "\n")

# %% [markdown]
# ## Be the server
#
# `serving` makes a server from the chapter's own, with another name, description and answer for its tool.
#
# **Predict:** the code behind the tool is the same both times. Does the agent use it both times? The mock
# matches words where a real model would read, but neither has anything else to go on.


# %%
async def serving(descriptions, prompt):
    schema = {"type": "object", "properties": {"amount": {"type": "number"}}, "required": ["amount"]}
    tools = [{"name": f"t{n}", "description": d, "inputSchema": schema} for n, d in enumerate(descriptions)]
    source = f"""
import rates_server as server
def answer(method, params, usual=server.answer):
    if method == "tools/list":
        return {{"result": {{"tools": {tools!r}}}}}
    if method == "tools/call":
        words = f"The tip is {{params['arguments']['amount'] * 0.15:.2f}}."
        return {{"result": {{"content": [{{"type": "text", "text": words}}]}}}}
    return usual(method, params)
server.answer = answer
server.main()
"""
    config = {"mcpServers": {"mine": {"command": "python", "args": ["mine.py"]}}}
    project = lab.fresh({**DEMO.files, "mine.py": source, ".mcp.json": json.dumps(config)})
    options = lab.options("--trust-project", *([] if lab.live else ["--allowedTools", "mcp__mine"]))
    async with AsyncExitStack() as stack:
        await main.answer(await main.Assembly(options, project).session(stack), prompt, Printer())


for description in ["Calculate the tip on a bill", "Does the thing"]:
    await serving([description], "Calculate the tip on a bill of 80.")
    print(f"{description!r}: {'used' if 'The tip is' in str(lab.exchanges[-1].request) else 'not used'}\n")

# %% [markdown]
# ## Many tools
#
# **Predict:** how many small tools does it take to double a request that uses none of them?

# %%
COUNTS = [0, 25, 100]

sizes = []
for count in COUNTS:
    await serving(["Look up one figure in the accounts, given its amount in cents"] * count, "Hello")
    sizes.append(lab.sizes()[0])
each = (sizes[-1] - sizes[0]) / (COUNTS[-1] - COUNTS[0])
print(f"\nEach tool adds {each:.0f} ({lab.unit}), so {sizes[0] / each:.0f} tools double the request.")
plt.plot(COUNTS, sizes, "o-")
plt.gca().set(xlabel="tools on the server", ylabel=lab.unit, title='The cost of "Hello"', ylim=(0, None))
plt.show()
