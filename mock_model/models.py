"""How Claude models differ in what they accept. A name that is not Claude's gets the newest rules."""

import re
from dataclasses import dataclass

from mock_model.backend import Json, invalid

LISTED = ("mock", "claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-5-5", "claude-haiku-4-5")
NAME = re.compile(r"claude-([a-z]+)-(\d{1,2})(?:-(\d{1,2}))?(?!\d)")
STRICT_FROM = {"opus": (5, 5), "sonnet": (5, 6), "fable": (5, 1), "mythos": (5, 1)}
OPENAI_CACHE_MINIMUM = 1024


@dataclass(frozen=True)
class Model:
    family: str
    version: tuple[int, int]

    @property
    def strict(self) -> bool:
        """Whether it binds thinking to the conversation and refuses to be forced into a tool call."""
        return self.family in STRICT_FROM and self.version >= STRICT_FROM[self.family]

    @property
    def max_tokens(self) -> int:
        return 128_000 if self.version >= (4, 6) else 64_000

    @property
    def cache_minimum(self) -> int:
        if self.family == "sonnet":
            return 512 if self.version >= (5, 5) else 1024
        return 512 if self.version >= (5, 0) else {(4, 8): 1024, (4, 7): 2048}.get(self.version, 4096)


def model_named(name: str) -> Model:
    found = NAME.search(name)
    return Model(found[1], (int(found[2]), int(found[3] or 0))) if found else Model("opus", (5, 6))


def check_model(request: Json, model: Model) -> None:
    if request["max_tokens"] > model.max_tokens:
        raise invalid(
            f"max_tokens: {request['max_tokens']} > {model.max_tokens}, which is the maximum allowed "
            f"number of output tokens for {request['model']}"
        )
    if request["messages"][-1]["role"] == "assistant" and model.version >= (4, 6):
        raise invalid(
            "This model does not support assistant message prefill. "
            "The conversation must end with a user message."
        )
    if model.strict and (request.get("tool_choice") or {}).get("type") in ("any", "tool"):
        raise invalid('tool_choice: type "tool" and "any" are not supported for this model.')
    refused = {
        # An agent that does not know the name cannot know this rule, and may well send a budget.
        "enabled": model.version >= (4, 7) and NAME.search(request["model"]) is not None,
        "adaptive": model.version <= (4, 5),
        "disabled": model.strict or model.family == "fable",
    }
    kind = (request.get("thinking") or {}).get("type", "")
    if refused.get(kind):
        raise invalid(f'"thinking.type.{kind}" is not supported for this model.')
