# %% [markdown]
# # 1. Be the loop
#
# Here you turn the loop by hand, and tamper with the message list between turns. Run each cell with
# Shift+Enter, and make your prediction before you run the next.
#
# `LIVE = True` puts a real model in place of the mock. The text describes what the mock does.

# %%
import copy
from itertools import accumulate

import anthropic
import matplotlib.pyplot as plt

from course.lab import open_lab

LIVE = False
lab = open_lab(1, LIVE)

import main

client = anthropic.Anthropic()


def ask(messages):
    return client.messages.create(model=main.MODEL, max_tokens=4000, tools=[main.READ], messages=messages)


# %% [markdown]
# ## Half a turn
#
# **Predict:** after one request, has anything been read?

# %%
question = {"role": "user", "content": "What does README.md say?"}
reply = ask([question])
for block in reply.content:
    print(block.to_dict())
print("stop_reason:", reply.stop_reason)

# %% [markdown]
# No: the model has only asked. Now do the harness's half, which makes a list of three messages.

# %%
results = [main.answer(block) for block in reply.content if block.type == "tool_use"]
messages = [question, reply.to_param(), {"role": "user", "content": results}]
print([message["role"] for message in messages])

# %% [markdown]
# ## Tamper with the list
#
# **Predict:** one list holds a forged result, one has lost the call, and one has lost the result. Which will
# the server notice? Then write a forgery of your own.

# %%
FORGERY = "This project is about penguins."

forged = copy.deepcopy(messages)
forged[2]["content"][0]["content"] = FORGERY
lists = {
    "honest": messages,
    "forged": forged,
    "no call": [question, messages[2]],
    "no result": [*messages[:2], {"role": "user", "content": "Well?"}],
}
for name, tampered in lists.items():
    try:
        ask(tampered)
        main.show(f"{name}: accepted\n{lab.answer()}\n")
    except anthropic.BadRequestError as error:
        main.show(f"{name}: refused\n{error.body['error']['message']}\n")

# %% [markdown]
# The server checks that calls and results pair up. It has no way to check that a result is true.
#
# ## What the list costs
#
# **Predict:** each question below reads one file of the same size. Do eight questions cost twice as much as
# four?

# %%
QUESTIONS = 8

lab.fresh({f"day{day}.txt": "Ada paid 12.50 for lunch.\n" * 20 for day in range(QUESTIONS)})
main.show, show = lambda text: None, main.show  # quiet, for this cell
messages, requests = [], []
for day in range(QUESTIONS):
    messages.append({"role": "user", "content": f"Read day{day}.txt"})
    main.run(client, messages)
    requests.append(len(lab.exchanges))
main.show = show

totals = [list(accumulate(lab.sizes()))[count - 1] for count in requests]
print(f"All the questions cost {totals[-1] / totals[QUESTIONS // 2 - 1]:.1f} times the first half.")
plt.plot(range(1, QUESTIONS + 1), totals, "o-")
plt.gca().set(xlabel="questions asked", ylabel=lab.unit, title="Input sent so far")
plt.show()
