"""News that arrives while the loop is busy: the user's next words, a change of mode, a finished task."""

from minicoder.events import Events
from minicoder.history import History
from minicoder.messages import Block
from minicoder.model import Model, Request


def informed(model: Model, history: History, inbox: list[Block]) -> Model:
    """The same model, but whatever is in the inbox joins the history just before each request."""

    def stream(request: Request) -> Events:
        history.add("user", [*inbox])
        inbox.clear()
        return model(request)

    return stream
