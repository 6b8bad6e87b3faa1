"""Some of a server's demands can be learnt only from a refusal. Each is met, and then remembered."""

import re
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Generic, TypeVar

from minicoder.events import Events, Notice
from minicoder.messages import Json
from minicoder.model import ModelError

REFUSED = (400, 404, 415, 422, 500)  # servers do not agree on a status for "I cannot do that"

Asked = TypeVar("Asked")  # a Request, or the body that was made from one


@dataclass(frozen=True)
class Concession(Generic[Asked]):
    refusal: str  # a regular expression for the server's words
    amend: Callable[[Asked], Asked]  # it gives a copy, and changes nothing if applied again
    lasts: bool = True  # False if only this one request is at fault
    notice: str = ""  # for the user, if they would otherwise wonder

    def answers(self, error: ModelError, asked: Asked) -> bool:
        if error.status not in REFUSED or not re.search(self.refusal, str(error), re.IGNORECASE):
            return False
        return self.amend(asked) != asked


def dropping(field: str) -> Callable[[Json], Json]:
    def amend(body: Json) -> Json:
        return {name: value for name, value in body.items() if name != field}

    return amend


def conceding(
    send: Callable[[Asked], Events], concessions: Sequence[Concession[Asked]]
) -> Callable[[Asked], Events]:
    learnt: list[Concession[Asked]] = []

    def learn(tried: list[Concession[Asked]]) -> list[Notice]:
        """Only once the server has accepted them: a refusal's words can mislead."""
        new = [each for each in tried if each.lasts and each not in learnt]
        learnt.extend(new)
        return [Notice(each.notice) for each in new if each.notice]

    async def stream(asked: Asked) -> Events:
        for concession in learnt:
            asked = concession.amend(asked)
        tried: list[Concession[Asked]] = []
        accepted = False
        while True:
            try:
                async with aclosing(send(asked)) as events:
                    async for event in events:
                        if not accepted:
                            accepted = True
                            for notice in learn(tried):
                                yield notice
                        yield event
                return
            except ModelError as error:
                fitting = [each for each in concessions if each.answers(error, asked)]
                if accepted or not fitting:
                    raise
                tried.append(fitting[0])
                asked = fitting[0].amend(asked)

    return stream
