"""How the full agent runs the book's loop."""

from collections.abc import Sequence
from dataclasses import replace

from minicoder.events import Events
from minicoder.full.turns.broken_replies import mending
from minicoder.full.turns.scheduler import Scheduler
from minicoder.history import History
from minicoder.loop import Agent, Turn, run
from minicoder.messages import Block


def hardened_turn(agent: Agent, history: History) -> Turn:
    def turn(prompt: Sequence[Block]) -> Events:
        hardened = replace(agent, model=mending(agent.model), scheduler=Scheduler)
        return run(hardened, history, prompt)

    return turn
