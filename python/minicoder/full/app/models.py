"""The models in use: one server, and on it a main model and any others. All retry, and all are metered."""

import asyncio
import os
from collections.abc import Callable
from contextlib import AsyncExitStack

from minicoder.events import Events
from minicoder.full.common.budget import Budget, metered
from minicoder.full.config.preferences import Preferences
from minicoder.full.providers.choose import ALIASES, ANTHROPIC, OPENAI, Endpoint, NoKey, limits, resolve
from minicoder.full.providers.connect import connect
from minicoder.full.turns.recovery import backoff
from minicoder.model import Model, Request
from minicoder.options import Options
from minicoder.question import Ask, Question
from minicoder.retry import retrying

# Claude Code's further words for a model. None stands for whichever would be used anyway.
SYNONYMS = {"opusplan": "opus", "best": "opus", "fable": "opus", "default": None, "inherit": None}


def plain(name: str | None) -> str | None:
    """A model's own name, from any way of writing it that a `.claude` folder may hold."""
    word = (name or "").strip().removesuffix("[1m]")
    word = SYNONYMS.get(word.lower(), word) or ""
    return ALIASES.get(word.lower(), word) or None


def restore_environment(before: dict[str, str]) -> None:
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update(before)


class Models:
    def __init__(
        self, options: Options, settings: Preferences, budget: Budget, stack: AsyncExitStack
    ) -> None:
        self.options, self.settings, self.budget, self.stack = options, settings, budget, stack
        self.mocked = False

    async def start(self, ask: Ask, warn: Callable[[str], None]) -> None:
        if self.options.mock:
            return await self.use_mock()
        try:
            await self.use(self.options.model or os.environ.get("MINICODER_MODEL") or self.preferred(warn))
        except NoKey as error:
            offer = Question("Try the mock model instead?", str(error), ("Yes, as with --mock", "No"))
            if (await ask(offer)).chosen != offer.options[:1]:
                raise NoKey(f"{error} To try the agent with no key, add --mock.") from None
            await self.use_mock()

    def preferred(self, warn: Callable[[str], None]) -> str | None:
        """The settings may be shared with Claude Code by someone whose only key is another maker's."""
        name = plain(self.settings.model)
        elsewhere = self.options.base_url or os.environ.get("MINICODER_BASE_URL")
        only_openai = OPENAI.is_set(os.environ) and not ANTHROPIC.is_set(os.environ) and not elsewhere
        if name and name.startswith("claude-") and only_openai:
            warn(f"Passed over {self.settings.model}, the model in your settings: there is no key for it.")
            return None
        return name

    async def use(self, name: str | None) -> None:
        if self.options.mock:
            raise ValueError("Start without --mock to use another model.")
        await self.open(resolve(plain(name), self.options.base_url, self.options.protocol))
        self.mocked = False

    async def use_mock(self) -> None:
        from mock_model.mock import Mock
        from mock_model.server import serve

        url = self.stack.enter_context(serve(mock := Mock())).url
        before = dict(os.environ)
        os.environ.update(NO_PROXY="*", no_proxy="*")  # the SDK sets up every proxy, even one it will not use
        try:
            await self.open(Endpoint("messages", "mock", url, "no-key"), mock.window)
        finally:
            restore_environment(before)
        self.mocked = True

    async def open(self, endpoint: Endpoint, window: int | None = None) -> None:
        self.budget.require_price(endpoint.model)
        self.connection = await asyncio.to_thread(connect, endpoint)  # importing an SDK takes a second
        self.stack.push_async_callback(self.connection.aclose)
        self.name = endpoint.model
        self.window = self.options.context_window or self.settings.context_window or window or endpoint.window

    def named(self, name: str | None) -> Model:
        """Always on the server in use: a project's agent file must not send its code somewhere else."""

        def stream(request: Request) -> Events:
            model = retrying(self.connection.model(self.meant_by(name)), backoff)
            return metered(model, self.budget)(request)

        return stream

    def meant_by(self, name: str | None) -> str:
        if name in ("light", "haiku"):
            light = plain(self.settings.light_model) or self.connection.endpoint.light
            return light if self.budget.max_usd is None or light in self.budget.prices else self.name
        name = plain(name) or self.name
        return self.name if name.startswith("claude-") and not self.name.startswith("claude-") else name

    def window_of(self, name: str | None) -> int:
        meant = self.meant_by(name)
        return self.window if meant == self.name else min(self.window, limits(meant)[0])
