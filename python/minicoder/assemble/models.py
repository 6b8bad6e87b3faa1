"""The models in use: one server, and on it a main model and any others. All retry, and all are metered."""

import asyncio
import os
from contextlib import AsyncExitStack

from minicoder.budget import Budget, metered
from minicoder.events import Events
from minicoder.model import Model, Request
from minicoder.options import Options
from minicoder.preferences import Preferences
from minicoder.providers.choose import ALIASES, Endpoint, NoKey, connect, resolve
from minicoder.question import Ask, Question
from minicoder.recovery import retrying


class Models:
    def __init__(
        self, options: Options, settings: Preferences, budget: Budget, stack: AsyncExitStack
    ) -> None:
        self.options, self.settings, self.budget, self.stack = options, settings, budget, stack

    async def start(self, ask: Ask) -> None:
        if self.options.mock:
            return await self.use_mock()
        try:
            await self.use(self.options.model or os.environ.get("MINICODER_MODEL") or self.settings.model)
        except NoKey as error:
            offer = Question("Try the mock model instead?", str(error), ("Yes, as with --mock", "No"))
            if (await ask(offer)).chosen != offer.options[:1]:
                raise NoKey(f"{error} To try the agent with no key, add --mock.") from None
            await self.use_mock()

    async def use(self, name: str | None) -> None:
        if self.options.mock:
            raise ValueError("Start without --mock to use another model.")
        await self.open(resolve(name, self.options.base_url, self.options.protocol))

    async def use_mock(self) -> None:
        from mock_model.mock import Mock
        from mock_model.server import serve

        for name in ("NO_PROXY", "no_proxy"):
            os.environ[name] = f"127.0.0.1,{os.environ.get(name, '')}".rstrip(",")
        url = self.stack.enter_context(serve(mock := Mock())).url
        await self.open(Endpoint("messages", "mock", url, "no-key"), mock.window)

    async def open(self, endpoint: Endpoint, window: int | None = None) -> None:
        self.budget.require_price(endpoint.model)
        self.connection = await asyncio.to_thread(connect, endpoint)  # importing an SDK takes a second
        self.stack.push_async_callback(self.connection.aclose)
        self.name = endpoint.model
        self.window = self.options.context_window or self.settings.context_window or window or endpoint.window

    def named(self, name: str | None) -> Model:
        """Always on the server in use: a project's agent file must not send its code somewhere else."""

        def stream(request: Request) -> Events:
            return metered(retrying(self.connection.model(self.meant_by(name))), self.budget)(request)

        return stream

    def meant_by(self, name: str | None) -> str:
        endpoint = self.connection.endpoint
        if name == "light" or name == "haiku":
            light = (
                ALIASES.get(self.settings.light_model or "") or self.settings.light_model or endpoint.light
            )
            return light if self.budget.max_usd is None or light in self.budget.prices else self.name
        if name in ALIASES:
            return ALIASES[name] if self.name.startswith("claude-") else self.name
        return name or self.name
