"""The models in use: one server, and on it a main model and any others. All retry, and all are metered."""

import asyncio
import os
from collections.abc import Callable
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass, field, replace

from minicoder.events import Events
from minicoder.full.common.budget import Budget, metered
from minicoder.full.config.preferences import Preferences
from minicoder.full.providers.choose import (
    ANTHROPIC,
    OPENAI,
    Endpoint,
    NoKey,
    cloud_switched_on,
    limits,
    plain,
    resolve,
)
from minicoder.full.providers.connect import Connection, connect
from minicoder.full.providers.price_list import look_up
from minicoder.full.turns.recovery import backoff
from minicoder.model import Model, Request
from minicoder.options import Options
from minicoder.question import Ask, Question
from minicoder.retry import retrying

MOCK_OFFER = "Try the mock model instead?"


def restore_environment(before: dict[str, str]) -> None:
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update(before)


@dataclass(frozen=True)
class MainModel:
    connection: Connection
    fixed_window: int | None  # by the user, or by the mock
    mocked: bool = False


@dataclass(frozen=True)
class Connector:
    """Opens connections, and leaves them on the stack to be closed."""

    options: Options
    settings: Preferences
    budget: Budget
    stack: AsyncExitStack
    looked_up: set[tuple[str, str]] = field(default_factory=set)  # servers and models, in the price list

    async def to(self, name: str | None) -> MainModel:
        if self.options.mock:
            raise ValueError("Start without --mock to use another model.")
        endpoint = resolve(plain(name), self.options.base_url, self.options.protocol)
        return MainModel(await self.open(endpoint), self.chosen_window)

    async def to_mock(self) -> MainModel:
        from mock_model.mock import Mock
        from mock_model.server import serve

        mock = Mock()
        url = self.stack.enter_context(serve(mock)).url
        connection = await self.open(Endpoint("messages", "mock", url, "no-key"))
        return MainModel(connection, self.chosen_window or mock.window, mocked=True)

    async def open(self, endpoint: Endpoint) -> Connection:
        endpoint = replace(endpoint, effort=self.options.effort)
        connection = await asyncio.to_thread(connect, endpoint)  # it may import an SDK
        self.stack.push_async_callback(connection.aclose)
        if self.budget.max_usd is not None:  # otherwise no price is needed until the first reply
            await self.find_price(connection.endpoint, endpoint.model)
        self.budget.require_price(endpoint.model)
        return connection

    def lacks_price(self, endpoint: Endpoint, model: str) -> bool:
        return model not in self.budget.prices and (endpoint.base_url, model) not in self.looked_up

    async def find_price(self, endpoint: Endpoint, model: str) -> None:
        if self.lacks_price(endpoint, model):
            listing = await asyncio.to_thread(look_up, endpoint.base_url, model)
            self.budget.add_price(model, listing.tiers)
            self.looked_up.add((endpoint.base_url, model))

    def pricing(self, model: Model, endpoint: Endpoint, name: str) -> Model:
        """The price list is slow to load, so that happens while the server works on the request."""

        async def stream(request: Request) -> Events:
            search = asyncio.create_task(self.find_price(endpoint, name))
            try:
                async with aclosing(model(request)) as events:
                    async for event in events:
                        await search  # before any token is charged
                        yield event
            finally:
                search.cancel()

        return stream

    @property
    def chosen_window(self) -> int | None:
        return self.options.context_window or self.settings.context_window


def preferred_model(options: Options, settings: Preferences, warn: Callable[[str], None]) -> str | None:
    """The settings may be shared with Claude Code by someone whose only key is another maker's."""
    name = plain(settings.model)
    elsewhere = options.base_url or os.environ.get("MINICODER_BASE_URL")
    reaches_claude = ANTHROPIC.is_set(os.environ) or cloud_switched_on(os.environ)
    only_openai = OPENAI.is_set(os.environ) and not reaches_claude and not elsewhere
    if os.environ.get("ANTHROPIC_MODEL") and not only_openai and not elsewhere:
        return None  # the variable outranks the settings, and `resolve` reads it
    if name and name.startswith("claude-") and only_openai:
        warn(f"Passed over {settings.model}, the model in your settings: there is no key for it.")
        return None
    return name


async def open_models(
    options: Options,
    settings: Preferences,
    budget: Budget,
    stack: AsyncExitStack,
    ask: Ask,
    warn: Callable[[str], None],
) -> "Models":
    connector = Connector(options, settings, budget, stack)
    if options.mock:
        return Models(connector, await connector.to_mock())
    name = options.model or os.environ.get("MINICODER_MODEL") or preferred_model(options, settings, warn)
    try:
        return Models(connector, await connector.to(name))
    except NoKey as error:
        yes = "Yes, as with --mock"
        answer = await ask(Question(MOCK_OFFER, str(error), (yes, "No")))
        if answer.chosen != (yes,):
            raise NoKey(f"{error} To try the agent with no key, add --mock.") from None
        return Models(connector, await connector.to_mock())


class Models:
    def __init__(self, connector: Connector, main: MainModel) -> None:
        self.connector = connector
        self.main = main
        self.budget = connector.budget

    @property
    def connection(self) -> Connection:
        return self.main.connection

    @property
    def name(self) -> str:
        return self.connection.endpoint.model

    @property
    def window(self) -> int:
        window = self.connection.window(self.name)
        expected = self.main.fixed_window or window.reported or self.connection.endpoint.window
        if window.cut:
            return min(expected, window.cut.peak)
        return expected

    @property
    def mocked(self) -> bool:
        return self.main.mocked

    async def use(self, name: str | None) -> None:
        self.main = await self.connector.to(name)

    def named(self, name: str | None) -> Model:
        """Always on the server in use: a project's agent file must not send its code somewhere else."""

        def stream(request: Request) -> Events:
            endpoint = self.connection.endpoint
            meant = self.meant_by(name)
            model = retrying(self.connection.model(meant), backoff)
            if self.connector.lacks_price(endpoint, meant):
                model = self.connector.pricing(model, endpoint, meant)
            return metered(model, self.budget)(request)

        return stream

    def meant_by(self, name: str | None) -> str:
        if name in ("light", "haiku"):
            light = plain(self.connector.settings.light_model) or self.connection.endpoint.light
            if self.budget.max_usd is not None and not self.has_price(light):
                return self.name  # what it cost could not be counted
            return light
        name = plain(name) or self.name
        if name.startswith("claude-") and not self.name.startswith("claude-"):
            return self.name  # this server would not have it
        return name

    def has_price(self, model: str) -> bool:
        return model in self.budget.prices or bool(look_up(self.connection.endpoint.base_url, model).tiers)

    def window_of(self, name: str | None) -> int:
        meant = self.meant_by(name)
        if meant == self.name:
            return self.window
        known = self.connection.window(meant).tokens
        return min(self.window, known or limits(meant)[0])

    async def ask_window(self, name: str | None) -> int:
        """Not at start-up, but when the model is about to be used."""
        if not self.main.fixed_window:
            await self.connection.window(self.meant_by(name)).ask()
        return self.window_of(name)
