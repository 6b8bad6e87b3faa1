"""One of the editor's threads: a chat that is kept open, and the prompt that is running in it."""

import asyncio
import json
import os
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import acp
from acp import RequestError, schema

from minicoder.acp import questions
from minicoder.acp.commands import commands_of, refuse_leaving
from minicoder.acp.outbox import Outbox
from minicoder.acp.prompts import Part, prompt_from
from minicoder.acp.view import Update, View
from minicoder.chat import Chat, open_chat
from minicoder.events import Event, Events, Reply, Stopped, ToolFinished
from minicoder.full.app.models import MOCK_OFFER
from minicoder.full.common.tool_lookup import find
from minicoder.full.config.preferences import check_mode
from minicoder.full.permissions.plan import switch
from minicoder.full.permissions.policy import MODES
from minicoder.messages import Json, Message
from minicoder.options import Options
from minicoder.question import Answer, Question
from minicoder.settings import Mode
from minicoder.tool import Call, Result

STOP_REASONS: dict[str, schema.StopReason] = {
    "aborted": "cancelled",
    "refusal": "refusal",
    "turn_limit": "max_turn_requests",
    "budget": "max_tokens",
}
TOOLS_THAT_ASK = ("AskUserQuestion", "ExitPlanMode")


class Session:
    def __init__(
        self, session_id: str, options: Options, servers: Json, client: acp.Client
    ) -> None:
        self.id = session_id
        self.options = options
        self.client = client
        self.outbox = Outbox(client, session_id)
        self.view = View(options.root, self.outbox.post)
        self.chat: Chat | None = None
        self.mode: Mode = options.permission_mode or "default"  # as the editor knows it
        self.early_mode: Mode | None = None  # chosen before the chat was open
        self.one_at_a_time = asyncio.Lock()
        self.running: asyncio.Task[Stopped] | None = None
        self.offering: asyncio.Task[None] | None = None
        self.opened = asyncio.Event()  # or else it failed to
        self.open_or_asking = asyncio.Event()
        self.leaving = asyncio.Event()
        self.keeper = asyncio.create_task(self.keep_open(servers))
        self.keeper.add_done_callback(lambda _: self.stop_waiting())

    async def keep_open(self, servers: Json) -> None:
        """A task of its own, since a chat must be closed by the one that opened it."""
        with TemporaryDirectory(prefix="minicoder-") as folder:
            listed = Path(folder) / "editor.json"
            listed.write_text(json.dumps(servers), encoding="utf-8")
            options = replace(self.options, mcp_config=[listed, *self.options.mcp_config])
            async with open_chat(options, self.ask, self.show, recapping=False) as chat:
                if self.early_mode:
                    switch(chat.project.policy, self.early_mode)
                self.chat = chat
                if self.open_or_asking.is_set():  # the editor had its answer before we knew them
                    self.outbox.post(commands_of(chat))
                self.stop_waiting()
                await self.leaving.wait()
        # Closing unset these, but the other sessions still need them.
        os.environ.update(chat.project.preferences.env)

    def stop_waiting(self) -> None:
        self.opened.set()
        self.open_or_asking.set()

    async def ready(self) -> None:
        """Raises if the chat cannot open. A question, as about trust, waits for a prompt."""
        await self.open_or_asking.wait()
        if self.keeper.done():
            self.keeper.result()
        if self.chat:
            self.mode = self.chat.project.policy.mode

    def offer_commands_once_answered(self) -> None:
        """An editor can take news of a new session only once our answer has told it the id.

        The library runs each request as a task, and sends the answer the moment that it ends.
        """
        request = asyncio.current_task()
        chat = self.chat

        async def offer() -> None:
            if request and chat:
                await asyncio.wait([request])
                with suppress(ConnectionError):  # the editor has left
                    await self.client.session_update(self.id, commands_of(chat))

        self.offering = asyncio.create_task(offer())

    async def close(self) -> None:
        self.cancel()
        if self.running:
            await asyncio.wait([self.running])
        self.leaving.set()
        if not self.chat:
            self.keeper.cancel()
        await asyncio.gather(self.keeper, return_exceptions=True)

    def modes(self) -> schema.SessionModeState:
        offered = []
        for mode, meaning in MODES.items():
            with suppress(ValueError):  # the settings rule it out
                if self.chat:
                    check_mode(self.chat.project.settings, mode)
                offered.append(schema.SessionMode(id=mode, name=mode, description=meaning))
        return schema.SessionModeState(current_mode_id=self.mode, available_modes=offered)

    def set_mode(self, mode: str) -> None:
        if mode not in MODES:
            raise ValueError(f"The modes are {', '.join(MODES)}.")
        if self.chat:
            switch(self.chat.project.policy, mode)
        else:
            self.early_mode = mode
        self.mode = mode

    async def retell(self, messages: Sequence[Message]) -> None:
        """Past the outbox, whose notices belong after all this."""
        updates: list[Update] = []
        past = View(self.options.root, updates.append)
        past.retell(messages, self.title)
        self.view.todos = past.todos
        if self.chat:
            updates.append(commands_of(self.chat))
        for update in updates:
            await self.client.session_update(self.id, update)

    def title(self, call: Call) -> str:
        tool = find(self.chat.conversation.tools, call.name) if self.chat else None
        return tool.title(call) if tool else call.name

    async def prompt(self, parts: Sequence[Part]) -> schema.StopReason:
        async with self.one_at_a_time, self.outbox.delivering():
            self.running = asyncio.create_task(self.answer(parts))
            try:
                stopped = await self.running
            except asyncio.CancelledError:
                stopped = Stopped("aborted")
            finally:
                self.running = None
                self.end_turn()
            if stopped.reason == "error":
                raise ValueError(stopped.detail)
            if stopped.reason not in ("finished", "aborted"):
                self.view.say(f"Stopped ({stopped.reason.replace('_', ' ')}). {stopped.detail}")
            self.view.mid_text = False
        return STOP_REASONS.get(stopped.reason, "end_turn")

    def end_turn(self) -> None:
        if self.chat and self.chat.conversation.background.running_agents():
            self.view.abandon_calls(None)  # theirs go on
        else:
            self.view.abandon_all()
        self.report_state()
        self.report_usage()

    def cancel(self) -> None:
        # A second cancellation would cut the cleaning up short.
        if self.running and not self.running.cancelling():
            self.running.cancel()

    async def answer(self, parts: Sequence[Part]) -> Stopped:
        await self.opened.wait()
        chat = self.chat
        if not chat:
            return Stopped("error", str(self.keeper.exception()))
        self.report_state()
        prompt = await prompt_from(parts, chat)
        refuse_leaving(prompt.line)
        pending = chat.conversation.pending
        pending.waiting += prompt.attached
        try:
            # As from a script, so that "!" runs nothing: we cannot tell whether a person typed it.
            stopped = await self.follow(chat.send(prompt.line, piped=""))
        finally:  # if the model was never asked, they must not go with a later prompt
            pending.waiting = [block for block in pending.waiting if block not in prompt.attached]
        return await self.follow_up(chat, stopped)

    async def follow_up(self, chat: Chat, stopped: Stopped) -> Stopped:
        """Only the editor can start a turn, so this one waits for the background agents."""
        while stopped.reason == "finished":
            events = chat.follow_up()
            agents = chat.conversation.background.running_agents()
            if events:
                stopped = await self.follow(events)
            elif agents:
                await asyncio.wait(agents, return_when=asyncio.FIRST_COMPLETED)
            else:
                break
        return stopped

    async def follow(self, events: Events) -> Stopped:
        stopped = Stopped("finished")  # which a command does not say
        async with aclosing(events):
            async for event in events:
                self.show(event, None)
                if isinstance(event, Stopped):
                    stopped = event
        return stopped

    def show(self, event: Event, parent: Call | None) -> None:
        self.view.show(event, parent)
        if isinstance(event, ToolFinished | Reply):
            self.report_state()
        if isinstance(event, Reply) and not parent:
            self.report_usage()

    def report_state(self) -> None:
        """The mode and the to-do list, if they have changed."""
        if not self.chat:
            return
        self.view.plan(self.chat.conversation.todos.text)
        if self.mode != self.chat.project.policy.mode:
            self.mode = self.chat.project.policy.mode
            self.outbox.post(schema.CurrentModeUpdate(current_mode_id=self.mode))

    def report_usage(self) -> None:
        if not self.chat:
            return
        status = self.chat.status()
        cost = None if status.usd is None else schema.Cost(amount=status.usd, currency="USD")
        self.outbox.post(
            schema.UsageUpdate(used=status.context_tokens, size=status.window, cost=cost)
        )

    async def ask(self, question: Question) -> Answer:
        # A client that approves everything would run on the mock unawares.
        if question.title == MOCK_OFFER:
            return Answer()
        self.open_or_asking.set()
        await self.outbox.caught_up()
        call = (
            question.call
            or self.call_that_asks()
            or Call(f"question_{uuid4().hex}", "Question", {})
        )
        if call.id in self.view.running:
            answer = await self.request(question, call)
            self.outbox.post(schema.ToolCallProgress(tool_call_id=call.id, status="in_progress"))
            return answer
        # No call of the model's is waiting for this, so it is shown as one of its own.
        self.view.start(call, self.title(call) if question.call else question.title)
        answer = await self.request(question, call)
        self.view.finish(call, Result(", ".join(answer.chosen) or "No answer."))
        return answer

    def call_that_asks(self) -> Call | None:
        for call in self.view.running.values():
            if call.name in TOOLS_THAT_ASK:
                return call
        return None

    async def request(self, question: Question, call: Call) -> Answer:
        await self.outbox.caught_up()
        about = questions.request_for(question, call, self.options.root)
        about.title = self.view.heading(self.title(call) if question.call else question.title)
        try:
            response = await self.client.request_permission(
                session_id=self.id, tool_call=about, options=questions.options_for(question)
            )
        except (RequestError, ConnectionError):
            return Answer()
        return questions.answer_in(response, question)
