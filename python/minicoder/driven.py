"""`--input-format stream-json`: a program sends prompts and control requests, and we answer."""

import argparse
import asyncio
import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import cast, get_args

from minicoder.chat import Chat, open_chat
from minicoder.events import Stopped
from minicoder.full.common.host import Host
from minicoder.full.common.version import VERSION
from minicoder.full.permissions.plan import switch
from minicoder.full.scripting.channel import Channel, refuse, succeed
from minicoder.full.scripting.prompts import read_prompt
from minicoder.messages import Json
from minicoder.options import PermissionMode, mode_named, options_from
from minicoder.output import Output, Run, servers_of

ALWAYS_SO = {
    "forwardSubagentText": True,
    "systemPromptSnapshot": True,
    "excludeDynamicSections": False,
}
READS_STATE = "CLAUDE_CODE_SDK_READS_SESSION_STATE"  # claude-agent-sdk sets it


def host_from(greeting: Json, channel: Channel, arguments: argparse.Namespace) -> Host:
    """Raises ValueError for whatever would have no effect."""
    for name, value in greeting.items():
        if name in ("subtype", "hooks", "agents") or value is None:
            continue
        if value != ALWAYS_SO.get(name):
            raise ValueError(f"Minicoder cannot honour {name} in an initialize request.")
    return Host(
        channel.request,
        approves=bool(arguments.permission_prompt_tool),
        hooks=greeting.get("hooks") or {},
        agents=greeting.get("agents") or {},
    )


async def serve(
    arguments: argparse.Namespace, output: Output, channel: Channel, started: Callable[[], None]
) -> None:
    """The agent starts after the first line, since hooks must be known when tools are made."""
    first = await channel.inbox.get()
    if first is None:
        raise ValueError(channel.problem or "There is no prompt on standard input.")
    greeted = first["type"] == "control_request" and first["request"]["subtype"] == "initialize"
    async with AsyncExitStack() as stack:
        try:
            host = host_from(first["request"] if greeted else {}, channel, arguments)
            chat = await stack.enter_async_context(
                open_chat(options_from(arguments), show=output.show, host=host)
            )
        except (ValueError, OSError) as error:
            if greeted:
                refuse(first, str(error))
            raise
        started()
        driven = Driven(chat, output)
        stack.push_async_callback(driven.aclose)
        if greeted:
            commands = [
                {"name": name, "description": about} for name, about in chat.commands().items()
            ]
            succeed(first, {"commands": commands, "hook_on_failure_supported": True})
        else:
            await driven.handle(first)
        await driven.listen(channel)
    if channel.problem:
        raise ValueError(channel.problem)


class Driven:
    """Prompts wait for each other. Control requests are answered at once."""

    def __init__(self, chat: Chat, output: Output) -> None:
        self.chat = chat
        self.output = output
        self.prompts: asyncio.Queue[Json | None] = asyncio.Queue()  # None is the end
        self.running = False
        self.interrupted = False
        self.closing = False
        self.worker = asyncio.create_task(self.work())

    async def listen(self, channel: Channel) -> None:
        """Until every prompt is answered, or the worker has failed, as it does if nobody reads."""
        self.worker.add_done_callback(lambda _: channel.inbox.put_nowait(None))
        while True:
            message = await channel.inbox.get()
            if message is None:
                break
            await self.handle(message)
        self.prompts.put_nowait(None)
        await asyncio.shield(self.worker)  # only `interrupt` may cancel it

    async def handle(self, message: Json) -> None:
        if message["type"] == "user":
            self.prompts.put_nowait(message)
            await asyncio.sleep(0)  # let it begin, or an interrupt right behind it would miss
            return
        try:
            succeed(message, await self.control(message["request"]))
        except ValueError as error:
            refuse(message, str(error))

    async def control(self, request: Json) -> Json:
        match request:
            case {"subtype": "interrupt"}:
                self.interrupt()
                return {}
            case {"subtype": "set_permission_mode", "mode": str(typed)}:
                mode = mode_named(typed)
                if mode not in get_args(PermissionMode):
                    raise ValueError(f"The modes are {', '.join(get_args(PermissionMode))}.")
                switch(self.chat.project.policy, cast(PermissionMode, mode))
                return {"mode": mode}
            case {"subtype": "set_model", "model": str() | None as name}:
                if self.running:
                    raise ValueError(
                        "The model can change only between prompts. Wait for the result."
                    )
                await self.chat.conversation.change_model(
                    name or self.chat.project.options.model or "default"
                )
                return {}
            case {"subtype": "mcp_status"}:
                return {"mcpServers": servers_of(self.chat)}
        raise ValueError(
            f"Minicoder cannot honour this {request['subtype']} request. It takes initialize "
            "as the first line, and then interrupt, set_permission_mode, set_model and mcp_status."
        )

    def interrupt(self) -> None:
        """Once only: a second cancellation would cut the cleaning up short."""
        if self.running and not self.interrupted:
            self.interrupted = True
            self.worker.cancel()

    async def work(self) -> None:
        while True:
            message = await self.prompts.get()
            if message is None or self.closing:
                return
            self.tell_state("running")
            await self.answer(message)
            if self.prompts.empty():
                self.tell_state("idle")

    async def answer(self, message: Json) -> None:
        run = Run()
        self.output.begin(self.chat, claude_code_version=VERSION)  # with none, the SDK warns
        self.running = True
        self.interrupted = False
        try:
            words, images = read_prompt(message["message"]["content"])
        except ValueError as error:
            run.follow(Stopped("error", str(error)))
        else:
            if message.get("client_composed"):  # not typed, so it can name no /command and no @file
                await self.output.perform(run, "", self.chat.send("", words, images))
            else:
                await self.output.perform(run, words, self.chat.send(words, "", images))
        self.running = False
        self.worker.uncancel()
        self.output.finish(run, self.chat)

    def tell_state(self, state: str) -> None:
        """Until we are idle, the SDK keeps our input open, and so can answer for its callbacks."""
        if os.environ.get(READS_STATE) == "1":
            change = {"subtype": "session_state_changed", "state": state, "sdk_host_only": True}
            self.output.emit({"type": "system", **change})

    async def aclose(self) -> None:
        self.closing = True
        self.prompts.put_nowait(None)
        self.interrupt()
        await asyncio.wait([self.worker])
