"""What a typed line means: a prompt, a /command or a !command."""

import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from difflib import get_close_matches
from itertools import islice

from minicoder.events import Event, Events, Notice, Stopped, TextDelta
from minicoder.full.app.commands import BUILT_IN, COMMANDS, Outcome, Switch
from minicoder.full.app.conversation import Conversation
from minicoder.full.app.mentions import mentions
from minicoder.full.app.opening import open_conversation
from minicoder.full.app.project import Project, open_project
from minicoder.full.app.recap import recap
from minicoder.full.app.status import announce_unused
from minicoder.full.common.host import Host
from minicoder.full.common.redact import redact
from minicoder.full.permissions.line_needs import moves
from minicoder.full.permissions.plan import switch
from minicoder.full.rewind.restore import Rewound
from minicoder.full.terminal.chat_protocol import Status
from minicoder.full.tools.shell import MAX_OUTPUT_BYTES
from minicoder.messages import Block, reminder
from minicoder.options import Options
from minicoder.question import Ask, nobody
from minicoder.settings import Mode
from minicoder.tool import Call, Result, Tool

MAX_MENTIONS = 10
# A name, and then its arguments. "/usr/bin/env fails" is not like that, so it is a prompt.
COMMAND = re.compile(r"(?s)/([\w:-]+(?:\.[\w:-]+)*)(?:\s+(.*))?")
SHELL_MILLISECONDS = 600_000
CYCLE: tuple[Mode, ...] = ("default", "acceptEdits", "plan")


class Chat:
    def __init__(self, project: Project, conversation: Conversation) -> None:
        self.project = project
        self.conversation = conversation
        self.modes = list(CYCLE)  # for Shift+Tab; a bolder mode joins only once it has been chosen
        self.note_mode()
        self.taken_back = ""  # the prompt that /rewind has just undone

    async def send(
        self, line: str, piped: str | None = None, images: Sequence[Block] = ()
    ) -> Events:
        """A script gives `piped`, if only "". It joins the prompt, but not as the user's words."""
        conversation = self.conversation
        self.project.rules.end_request()
        conversation.line = redact(line.strip(), self.project.keys)
        try:
            async with aclosing(self.carry_out(line.strip(), piped, images)) as events:
                async for event in events:
                    yield event
        finally:
            conversation.line = None
            self.project.end_turn()

    async def carry_out(self, line: str, piped: str | None, images: Sequence[Block]) -> Events:
        try:
            outcome: Outcome
            if images:  # no command takes any
                attached = await self.mentioned(line)
                outcome = self.conversation.send(joined(line, piped), *images, *attached)
            else:
                outcome = await self.interpret(line, piped)
            if isinstance(outcome, Switch):
                outcome = await self.switch(outcome)
        except ValueError as error:
            yield Stopped("error", str(error))
            return
        match outcome:
            case Result(words, is_error=True):
                yield Stopped("error", words)
            case Result(words):
                yield TextDelta(words)
            case Rewound(report, prompt):
                self.taken_back = prompt or ""
                yield Notice(report)
            case str():
                yield Notice(outcome)
            case _:
                async with aclosing(outcome) as events:
                    async for event in events:
                        yield event

    async def interpret(self, line: str, piped: str | None = None) -> Outcome:
        conversation = self.conversation
        if line.startswith("!") and piped is None:  # a script's prompt may be anyone's text
            return await self.shell(line[1:])
        found = COMMAND.fullmatch(line)
        if not found:
            return conversation.send(joined(line, piped), *await self.mentioned(line))
        name = found[1]
        typed = found[2] or ""
        arguments = redact(joined(typed, piped), self.project.keys)
        if name == "help":
            return "\n".join(f"/{each:<13}{about}" for each, about in self.commands().items())
        if name in COMMANDS:
            return await COMMANDS[name](conversation, arguments)
        for prompt in self.project.servers.prompts:
            if prompt.name == name:
                return conversation.send(line.removeprefix("/"), *await prompt.expand(arguments))
        if name not in self.commands() or name == "exit":
            raise ValueError(f"There is no command named /{name} here. {self.suggestion(name)}")
        return await self.skill(name, arguments, typed)

    def suggestion(self, name: str) -> str:
        known = self.commands()
        longer = [each for each in known if name in each and each != name]
        near = longer or get_close_matches(name, known, n=1)
        if near and near[0] != name:
            return f"Did you mean /{near[0]}?"
        return "/help lists them."

    async def skill(self, name: str, arguments: str, typed: str) -> Outcome:
        conversation = self.conversation
        line = f"/{name} {arguments}".strip()
        skill = self.project.skills.get(name)
        if skill and skill.fields.get("context") == "fork":
            await conversation.admit(line)
        outcome = await conversation.skills.command(name, arguments)
        if isinstance(outcome, str):
            attached = await self.mentioned(conversation.skills.prose(name, typed))
            return conversation.send(outcome, *attached)
        if not outcome.is_error:
            note = reminder(f"The user ran {line}, which gave:\n{outcome.text}")
            conversation.history.add("user", [note])
        return outcome

    async def shell(self, command: str) -> str:
        """The user typed it, so there is nothing to approve. The model hears of it afterwards."""
        project = self.project
        result = await project.watch.run(
            project.shell, command, SHELL_MILLISECONDS, MAX_OUTPUT_BYTES, project.tell
        )
        output = result.text.rstrip() or "(no output)"
        elsewhere = self.conversation.folder.path != project.root
        where = " in the project folder" if elsewhere else ""
        self.conversation.pending.add(f"The user ran `{command}`{where}, which printed:\n{output}")
        if elsewhere or moves(command):
            return f"{output}\n[Each !command starts in {project.root}.]"
        return output

    async def mentioned(self, line: str) -> list[Block]:
        blocks: list[Block] = []
        for name, tool, arguments in islice(mentions(line, self.project.root), MAX_MENTIONS):
            result = await self.conversation.use(tool, **arguments)
            if result.is_error:
                self.project.tell(f"Could not attach {name}. {result.text}")
            else:
                self.project.tell(f"Attached {name}")
            blocks.append(reminder(f"{tool} of {name}, which the user mentions:\n{result.text}"))
            blocks += result.images
        return blocks

    async def switch(self, to: Switch) -> str:
        """Open the next conversation first, so that a failure leaves this one as it was."""
        if to.resume and self.conversation.path.stem.startswith(to.resume):
            return "You are in that conversation already."
        why = "clear" if to.resume is None else "resume"
        old = self.conversation
        self.conversation = open_conversation(self.project, to.resume)
        await old.close(why)
        await self.conversation.start(why)
        return recap(self.conversation)

    def steer(self, line: str) -> None:
        self.conversation.pending.steering.append(line)

    def unsent(self) -> str:
        lines = "\n".join(self.conversation.pending.steering)
        self.conversation.pending.steering = []
        return lines

    def draft(self) -> str:
        words = self.taken_back
        self.taken_back = ""
        return words

    def follow_up(self) -> Events | None:
        return self.conversation.follow_up()

    def commands(self) -> Mapping[str, str]:
        commands = {"help": "List the commands."}
        for name, run in COMMANDS.items():
            commands[name] = str(run.__doc__)
        added = self.conversation.skills.commands()
        for prompt in self.project.servers.prompts:
            added[prompt.name] = f"{prompt.hint} {prompt.description}".strip()
        for name, about in added.items():
            commands.setdefault(name, about)  # a built-in one keeps its name
        commands["exit"] = "Leave."
        return commands

    def note_mode(self) -> None:
        if self.project.policy.mode not in self.modes:
            self.modes.append(self.project.policy.mode)

    def next_mode(self) -> None:
        self.note_mode()
        position = self.modes.index(self.project.policy.mode)
        switch(self.project.policy, self.modes[(position + 1) % len(self.modes)])

    def status(self) -> Status:
        project = self.project
        model = project.models.name
        context = self.conversation.context
        usd = project.budget.usd() if model in project.budget.prices else None
        tasks = len(self.conversation.background.running)
        return Status(model, project.policy.mode, context.size(), context.window, usd, tasks)

    def send_to_background(self) -> bool:
        return self.conversation.shell.send_to_background()

    def printing(self) -> str:
        return self.project.watch.tail()


def joined(typed: str, piped: str | None) -> str:
    return f"{typed}\n\n{piped or ''}".strip()


@asynccontextmanager
async def open_chat(
    options: Options,
    ask: Ask = nobody,
    show: Callable[[Event, Call | None], None] = lambda event, parent: None,
    tools: Sequence[Tool] = (),
    host: Host | None = None,
    *,
    recapping: bool = True,  # whether to show how a resumed conversation ended
) -> AsyncIterator[Chat]:
    """Raises ValueError, with a message for the user, if the agent cannot start as asked."""
    async with AsyncExitStack() as stack:
        project = await open_project(options, ask, show, tools, stack, host)
        first = open_conversation(
            project, options.resume, fork=options.fork_session, new_id=options.session_id
        )
        chat = Chat(project, first)
        stack.push_async_callback(lambda: chat.conversation.close())
        announce_unused(project, BUILT_IN)
        await chat.conversation.start("startup" if options.resume is None else "resume")
        if recapping and options.resume is not None and ask is not nobody:
            project.tell(recap(chat.conversation))
        yield chat
