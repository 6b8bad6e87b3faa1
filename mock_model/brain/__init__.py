"""The mock model's brain: a pure function from a Messages request to the blocks of a reply.

It sees only the request, so it cannot know who is calling, and it keeps nothing between calls.
"""

from mock_model.backend import Json
from mock_model.brain.conversation import CATCHING_UP, Conversation, understand
from mock_model.brain.follow import follow
from mock_model.brain.job import SIGN_OFF, Job
from mock_model.brain.python3 import with_either_python
from mock_model.brain.replay import Step, replay
from mock_model.brain.toolbox import NAMES, Toolbox
from mock_model.brain.wording import listed

__all__ = ["think"]


def think(request: Json) -> list[Json]:
    """The reply's text and tool_use blocks. The server adds the ids."""
    from mock_model.roles import ROLES  # roles build on this package, so they load after it

    for role in ROLES:
        text = role(request)
        if text is not None:
            return [{"type": "text", "text": text}]
    step = _next_step(understand(request))
    calls = [{"type": "tool_use", "name": call.name, "input": call.input} for call in step.calls]
    return [{"type": "text", "text": step.say}, *calls]


def _next_step(talk: Conversation) -> Step:
    if not talk.request:
        return Step("There is no earlier request in this conversation, so I have nothing to carry on with.")
    job = Job(talk, Toolbox(talk.tools))
    step = replay(with_either_python(follow(job)), talk)
    if step.calls:
        return _catch_up(job, step) or step
    answer = f"{step.say}\n\n{job.rule(SIGN_OFF)}".strip()
    return Step(_rest_of(answer, talk.said) if talk.carrying_on else answer)


def _catch_up(job: Job, step: Step) -> Step | None:
    """A resumed agent has forgotten what it read, and would refuse to change those files."""
    changing = (*NAMES["edits files"], *NAMES["writes files"])
    paths = sorted(job.talk.stale & {call.path for call in step.calls if call.name.lower() in changing})
    if not paths or not job.tools.find("reads files"):
        return None
    return Step(f"{CATCHING_UP} {listed(paths)}.", tuple(map(job.tools.reading, paths)))


def _rest_of(answer: str, said: list[str]) -> str:
    """What is left of an answer whose beginning was sent, perhaps in several pieces, and then cut off."""
    rest = answer
    for piece in said:
        if rest.lstrip().startswith(piece.strip()):
            rest = rest.lstrip().removeprefix(piece.strip())
    return rest if rest.strip() else answer
