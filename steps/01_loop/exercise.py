"""The exercises of this chapter, with their checks. It gives both answers away."""

import json
from collections.abc import Callable
from typing import Any

import anthropic
import httpx2

from course.exercises.scenes import play
from course.exercises.task import Dice, Edit, Extension, Repair, Scene, expect, expect_in, require
from mock_model.script import call

Json = dict[str, Any]

EXERCISE = Extension(
    title="End with an answer",
    brief="A model can go on asking for ever. Write `run_within(client, body, answer, rounds)`, a "
    "loop that allows so many rounds of calls, and then has the model answer from what it has. "
    "`body` is the request, with its `messages`, and `answer` turns a call into its result.",
    hints=(
        "It is the chapter's loop with a counter, and one more field in the last request.",
        "Keep sending `tools`: the conversation refers to them. Only `tool_choice` changes.",
        'Loop over `range(rounds + 1)`. Pass {"type": "none"} the last time, and {"type": "auto"} '
        "before.",
    ),
    function="run_within",
    edits=[
        Edit(
            "main.py", "import anthropic\n", "import anthropic\nfrom extension import run_within\n"
        ),
        Edit(
            "main.py",
            "        run(client, messages)\n",
            '        body = {"model": MODEL, "max_tokens": 16_000, "tools": [READ], '
            '"messages": messages}\n'
            "        say(run_within(client, body, answer, rounds=5))\n",
        ),
    ],
)


def run_within(
    client: anthropic.Anthropic, body: Json, answer: Callable[[Json], Json], rounds: int
) -> str:
    for done in range(rounds + 1):
        choice: Json = {"tool_choice": {"type": "auto" if done < rounds else "none"}}
        reply = client.messages.create(**body, **choice)
        content: list[Json] = [block.to_dict() for block in reply.content]
        body["messages"].append({"role": "assistant", "content": content})
        results = [answer(block) for block in content if block["type"] == "tool_use"]
        if not results:
            break
        body["messages"].append({"role": "user", "content": results})
    return "".join(block["text"] for block in content if block["type"] == "text")


def result_for(block: Json) -> Json:
    return {"type": "tool_result", "tool_use_id": block["id"], "content": block["id"].upper()}


class Talk:
    """The real SDK, on a model that makes two calls in each of so many replies, and then none."""

    def __init__(self, dice: Dice, rounds: int) -> None:
        self.plan = [dice.words(2) for _ in range(rounds)] + [[]]
        self.said = dice.words(len(self.plan))
        self.requests: list[Json] = []
        self.body: Json = {
            "model": "mock",
            "max_tokens": 100,
            "tools": [{"name": "Read", "input_schema": {"type": "object"}}],
            "messages": [{"role": "user", "content": dice.word()}],
        }

    def run(self, rounds: int) -> str:
        wire = httpx2.Client(transport=httpx2.MockTransport(self.reply))
        client = anthropic.Anthropic(api_key="none", base_url="http://127.0.0.1", http_client=wire)
        return run_within(client, self.body, result_for, rounds)

    def reply(self, request: httpx2.Request) -> httpx2.Response:
        turn, body = len(self.requests), json.loads(request.content)
        require(turn < len(self.plan), "The model asked for no tool, yet the loop went on.")
        self.requests.append(body)
        ids = [] if body.get("tool_choice") == {"type": "none"} else self.plan[turn]
        calls = [{"type": "tool_use", "id": each, "name": "Read", "input": {}} for each in ids]
        reply = {
            "role": "assistant",
            "content": [{"type": "text", "text": self.said[turn]}, *calls],
            "stop_reason": "tool_use" if calls else "end_turn",
        }
        return httpx2.Response(200, json=reply)

    def expect_rounds(self, rounds: int) -> None:
        expect(f"Requests, for {rounds} round(s) and an answer", len(self.requests), rounds + 1)
        sent = self.requests[-1]["messages"]
        roles = ["user", *["assistant", "user"] * rounds]
        expect("The roles in the last request", [each["role"] for each in sent], roles)
        for ids, results in zip(self.plan, sent[2::2], strict=False):
            expect("The results", results["content"], [result_for({"id": each}) for each in ids])
        expect_in("The last message on the list", str(self.body["messages"][-1]), self.said[rounds])


@EXERCISE.rule
def ends_early(dice: Dice) -> None:
    """Within the limit it works like `run`: every reply and result joins `body["messages"]`. It
    returns the text of the last reply."""
    rounds = dice.randint(1, 3)
    talk = Talk(dice, rounds)
    expect("What it returned", talk.run(rounds + 2), talk.said[-1])
    talk.expect_rounds(rounds)


@EXERCISE.rule
def wraps_up(dice: Dice) -> None:
    """After `rounds` rounds of calls, which may be 0, it sends one last request. That one still
    lists the tools, but has `tool_choice={"type": "none"}`, which forbids calls."""
    for rounds in (dice.randint(1, 4), 0):
        talk = Talk(dice, 8)
        words = talk.run(rounds)
        talk.expect_rounds(rounds)
        last = talk.requests[-1]
        expect("The last request's tool_choice", last.get("tool_choice"), {"type": "none"})
        require(last.get("tools"), "The last request lists no tools.")
        expect("What it returned", words, talk.said[rounds])


ANSWER_ALL = '''\
def answer_all(calls: list[Json]) -> list[Json]:
    """A model may ask for a file twice in one reply. Open each only once."""
    different = {str(call["input"]): call for call in calls}
    answers = [answer(different[key]) for key in sorted(different)]
    known = dict(zip(different, answers))
    return [{**known[str(call["input"])], "tool_use_id": call["id"]} for call in calls]


def run('''

STRETCH = Repair(
    title="The files that changed places",
    brief="This agent has learnt to open a file only once, however often one reply asks for it. "
    "Now it sometimes says of one file what is true of another, though the terminal shows each "
    "being read correctly.",
    hints=(
        "The terminal shows what the agent read. The trace shows what the model was sent.",
        "In request 2, follow each `tool_use_id` back to the call that has that id.",
        "`answer_all` pairs two sequences. Are they in the same order?",
    ),
    edits=[
        Edit("main.py", "def run(", ANSWER_ALL),
        Edit("main.py", "        results = []\n", "        calls = []\n"),
        Edit(
            "main.py",
            "results.append(answer(block))\n",
            "calls.append(block)\n        results = answer_all(calls)\n",
        ),
    ],
    scene=Scene(["Read README.md and CHANGELOG.md."]),
    cause="The files were read in sorted order, and paired with the calls in the order of asking. "
    "Every id had a result, so the API saw nothing wrong, and the id is all that tells a model "
    "which result is whose.",
    fix=[Edit("main.py", "sorted(different)", "different")],
)


@STRETCH.rule
def own_results(dice: Dice) -> None:
    """What the model learns of each file is true of that file."""
    first, second, third = sorted(dice.words(3))
    files = {name: dice.word() for name in (second, third, first)}
    reads = [call("Read", file_path=name) for name in files]
    seen = play(Scene(["Read them."], files=files, replies=[reads, "Done."]))
    expect(f"The results of reading {list(files)}", seen.results(), list(files.values()))


@STRETCH.rule
def once(dice: Dice) -> None:
    """A file that one reply asks for twice is still read, and shown on the terminal, once."""
    name, content = dice.words(2)
    reads = [call("Read", file_path=name)] * 2
    seen = play(Scene(["Read it."], files={name: content}, replies=[reads, "Done."]))
    expect("The results", seen.results(), [content, content])
    expect("Reads shown on the terminal", seen.printed.count("* Read"), 1)
