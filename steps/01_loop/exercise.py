"""Chapter 1's exercise and stretch task, with their checks. It holds the stretch task's answer."""

import json
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import anthropic
import httpx2
from anthropic.types import MessageParam
from main import MODEL, READ, answer, run

from course.exercises.task import Dice, Task, expect, expect_in, require

EXERCISE = Task(
    "Write the loop",
    "main.py",
    ("run",),
    "Write `run`. The user's question is already on `messages`. Ask the model with `client.messages.create`, "
    "and let `answer` turn each `tool_use` block of its reply into a result.",
    (
        "One round is: send the list, append the reply, run its calls, append their results.",
        "`reply.to_param()` is the reply as a message. Its calls are the blocks of `reply.content` whose "
        '`type` is "tool_use"; its words are in those whose `type` is "text".',
        'Inside `while True`, return if there are no calls. Otherwise append {"role": "user", "content": '
        "[...]}, with `answer(call)` for each call in the list.",
    ),
)

STRETCH = Task(
    "End with an answer",
    "stretch.py",
    ("run_within",),
    "A model can go on asking for ever. Write `run_within(client, messages, rounds)`, a loop that allows so "
    "many rounds of calls, and then has the model answer from what it has.",
    (
        "It is the chapter's loop with a counter, and one more argument to `create`.",
        "Keep sending `tools`: the conversation refers to them. Only `tool_choice` changes.",
        'Loop over `range(rounds + 1)`. Pass {"type": "none"} the last time, and {"type": "auto"} before.',
    ),
)


def run_within(client: anthropic.Anthropic, messages: list[MessageParam], rounds: int) -> str:
    for done in range(rounds + 1):
        reply = client.messages.create(
            model=MODEL,
            max_tokens=16_000,
            tools=[READ],
            tool_choice={"type": "auto"} if done < rounds else {"type": "none"},
            messages=messages,
        )
        messages.append(reply.to_param())
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            break
        messages.append({"role": "user", "content": [answer(call) for call in calls]})
    return "".join(block.text for block in reply.content if block.type == "text")


class Talk:
    """The real SDK, on a model that asks for so many files in each reply, and then for none."""

    def __init__(self, dice: Dice, *counts: int) -> None:
        self.plan = [dice.words(count) for count in (*counts, 0)]
        self.said = dice.words(len(self.plan))
        self.files = {name: dice.word() for names in self.plan for name in names}
        for name, content in self.files.items():
            Path(name).write_text(content)
        self.messages: list[MessageParam] = [{"role": "user", "content": dice.word()}]
        self.requests: list[dict[str, Any]] = []
        wire = httpx2.Client(transport=httpx2.MockTransport(self.reply))
        self.client = anthropic.Anthropic(api_key="none", base_url="http://127.0.0.1", http_client=wire)

    def reply(self, request: httpx2.Request) -> httpx2.Response:
        turn, body = len(self.requests), json.loads(request.content)
        require(turn < len(self.plan), "The model had asked for no tool, yet the loop sent another request.")
        self.requests.append(body)
        names = [] if body.get("tool_choice") == {"type": "none"} else self.plan[turn]
        calls = [{"type": "tool_use", "id": n, "name": "Read", "input": {"file_path": n}} for n in names]
        reply = {"id": "msg", "type": "message", "role": "assistant", "model": MODEL}
        content = [{"type": "text", "text": self.said[turn]}, *calls]
        stop, usage = "tool_use" if calls else "end_turn", {"input_tokens": 1, "output_tokens": 1}
        return httpx2.Response(200, json={**reply, "content": content, "stop_reason": stop, "usage": usage})

    def expect_rounds(self, rounds: int) -> None:
        expect(f"Requests sent, for {rounds} round(s) of calls and an answer", len(self.requests), rounds + 1)
        sent = self.requests[-1]["messages"]
        roles = ["user", *["assistant", "user"] * rounds]
        expect("The roles of the messages in the last request", [each["role"] for each in sent], roles)
        for names, reply, results in zip(self.plan, sent[1::2], sent[2::2], strict=False):
            expect("The ids of the calls in the reply sent back", pick(reply, "id"), names)
            expect("The ids that the next message answers", pick(results, "tool_use_id"), names)
            expect("The results", pick(results, "content"), [self.files[name] for name in names])

    def expect_last_reply_kept(self) -> None:
        expect("The role of the last message on the list", self.messages[-1]["role"], "assistant")
        expect_in("The last message", str(self.messages[-1]), self.said[len(self.requests) - 1])


def pick(message: dict[str, Any], key: str) -> list[object]:
    return [block[key] for block in message["content"] if isinstance(block, dict) and key in block]


@EXERCISE.rule
def asks(dice: Dice) -> None:
    """A request names `MODEL`, sets `max_tokens`, offers `READ` as its one tool and carries `messages`."""
    talk = Talk(dice)
    question = list(talk.messages)
    run(talk.client, talk.messages)
    expect("Requests sent for a question that needs no tool", len(talk.requests), 1)
    for key, value in {"model": MODEL, "tools": [READ], "messages": question}.items():
        expect(f"The request's {key}", talk.requests[0].get(key), value)


@EXERCISE.rule
def keeps(dice: Dice) -> None:
    """Every reply is appended to `messages`, the last one too."""
    talk = Talk(dice)
    run(talk.client, talk.messages)
    talk.expect_last_reply_kept()


@EXERCISE.rule
def answers(dice: Dice) -> None:
    """The results of all of a reply's calls go back in order, in one `user` message."""
    talk = Talk(dice, dice.randint(2, 4))
    run(talk.client, talk.messages)
    talk.expect_rounds(1)


@EXERCISE.rule
def repeats(dice: Dice) -> None:
    """The loop goes round until a reply has no call, however many rounds that takes."""
    rounds = dice.randint(11, 14)
    talk = Talk(dice, *dice.choices([1, 2], k=rounds))
    run(talk.client, talk.messages)
    talk.expect_rounds(rounds)


@EXERCISE.rule
def shows(dice: Dice) -> None:
    """The text of every reply is printed; `show` does that safely."""
    talk = Talk(dice, 1)
    with open("screen", "w", encoding="utf-8") as screen, redirect_stdout(screen):
        run(talk.client, talk.messages)
    expect_in("What was printed", Path("screen").read_text("utf-8"), *talk.said)


@STRETCH.rule
def ends_early(dice: Dice) -> None:
    """Within the limit it works like `run`, and returns the text of the last reply."""
    rounds = dice.randint(1, 3)
    talk = Talk(dice, *[2] * rounds)
    expect("What it returned", run_within(talk.client, talk.messages, rounds + 2), talk.said[-1])
    talk.expect_rounds(rounds)
    talk.expect_last_reply_kept()


@STRETCH.rule
def wraps_up(dice: Dice) -> None:
    """After `rounds` rounds of calls, which may be 0, it sends one last request. That one still lists the
    tool, but has `tool_choice={"type": "none"}`, which forbids calls."""
    for rounds in (dice.randint(1, 4), 0):
        talk = Talk(dice, *[1] * 8)
        words = run_within(talk.client, talk.messages, rounds)
        talk.expect_rounds(rounds)
        expect("The last request's tool_choice", talk.requests[-1].get("tool_choice"), {"type": "none"})
        expect("The last request's tools", talk.requests[-1].get("tools"), [READ])
        expect("What it returned", words, talk.said[rounds])
        talk.expect_last_reply_kept()
