"""What a typed line means: a prompt, a /command or a !command. This is the terminal's side of the agent."""

import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from difflib import get_close_matches
from itertools import islice

from minicoder.events import Event, Events, Notice, Stopped, TextDelta
from minicoder.full.app.commands import COMMANDS, Outcome, Switch, recap
from minicoder.full.app.conversation import Conversation
from minicoder.full.app.mentions import mentions
from minicoder.full.app.project import Project
from minicoder.full.common.redact import redact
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
COMMAND = re.compile(
    r"(?s)/([\w:-]+(?:\.[\w:-]+)*)(?:\s+(.*))?"
)  # so "/usr/bin/env fails" is a prompt
CYCLE: tuple[Mode, ...] = ("default", "acceptEdits", "plan")


class Chat:
    def __init__(self, project: Project, conversation: Conversation) -> None:
        self.project, self.conversation = project, conversation
        self.modes = list(
            dict.fromkeys([*CYCLE, project.policy.mode])
        )  # a bolder mode only if it was chosen
        self.from_pipe = False  # if so, its lines could be anyone's, and none is a command
        self.taken_back = ""  # the prompt that /rewind has just undone

    async def send(self, line: str, piped: str | None = None) -> Events:
        """A script gives `piped`, if only "". It joins the prompt, but never counts as the user's words."""
        conversation = self.conversation
        self.project.rules.end_request()
        if self.from_pipe:
            line, piped = "", line
        conversation.line = redact(line.strip(), self.project.keys)
        try:
            async with aclosing(self.carry_out(line.strip(), piped)) as events:
                async for event in events:
                    yield event
        finally:
            conversation.line = None
            self.project.policy.end_turn()

    async def carry_out(self, line: str, piped: str | None) -> Events:
        try:
            outcome = await self.interpret(line, piped)
            if isinstance(outcome, Switch):
                outcome = await self.switch(outcome)
        except ValueError as error:
            yield Stopped("error", str(error))
            return
        match outcome:
            case Result(words, is_error):
                yield Stopped("error", words) if is_error else TextDelta(words)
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
        conversation, keys = self.conversation, self.project.keys
        if line.startswith("!") and piped is None:  # a script's prompt may be anyone's text
            return await self.shell(line[1:])
        if not (found := COMMAND.fullmatch(line)):
            return conversation.send(joined(line, piped), *await self.mentioned(line))
        name, arguments = found[1], redact(joined(found[2] or "", piped), keys)
        if name == "help":
            return "\n".join(f"/{each:<13}{about}" for each, about in self.commands().items())
        if name in COMMANDS:
            return await COMMANDS[name](conversation, arguments)
        for prompt in self.project.servers.prompts:
            if prompt.name == name:
                return conversation.send(line.removeprefix("/"), *await prompt.expand(arguments))
        if name not in (known := self.commands()) or name == "exit":
            near = [each for each in known if name in each != name] or get_close_matches(
                name, known, 1
            )
            hint = f"Did you mean /{near[0]}?" if near and near[0] != name else "/help lists them."
            raise ValueError(f"There is no command named /{name} here. {hint}")
        return await self.skill(name, arguments, typed=found[2] or "")

    async def skill(self, name: str, arguments: str, typed: str) -> Outcome:
        conversation, line = self.conversation, f"/{name} {arguments}".strip()
        if (
            name in self.project.skills
            and self.project.skills[name].fields.get("context") == "fork"
        ):
            await conversation.admit(line)
        outcome = await conversation.skills.command(name, arguments)
        if isinstance(outcome, str):
            return conversation.send(
                outcome, *await self.mentioned(conversation.skills.prose(name, typed))
            )
        if not outcome.is_error:
            conversation.history.add(
                "user", [reminder(f"The user ran {line}, which gave:\n{outcome.text}")]
            )
        return outcome

    async def shell(self, command: str) -> str:
        """The user typed it, so there is nothing to approve. The model sees it with the next prompt."""
        project = self.project
        result = await project.watch.run(
            project.shell, command, 600_000, MAX_OUTPUT_BYTES, project.tell
        )
        output = result.text.rstrip() or "(no output)"
        self.conversation.news.add(f"The user ran `{command}`, which printed:\n{output}")
        return output

    async def mentioned(self, line: str) -> list[Block]:
        blocks: list[Block] = []
        for name, tool, arguments in islice(mentions(line, self.project.root), MAX_MENTIONS):
            result = await self.conversation.use(tool, **arguments)
            self.project.tell(
                f"Could not attach {name}. {result.text}" if result.is_error else f"Attached {name}"
            )
            blocks += [
                reminder(f"{tool} of {name}, which the user mentions:\n{result.text}"),
                *result.images,
            ]
        return blocks

    async def switch(self, to: Switch) -> str:
        """Open the next conversation first, so that a failure leaves this one as it was."""
        if to.resume and self.conversation.path.stem.startswith(to.resume):
            return "You are in that conversation already."
        why = "clear" if to.resume is None else "resume"
        old, self.conversation = self.conversation, Conversation(self.project, to.resume)
        await old.close(why)
        await self.conversation.open(why)
        return recap(self.conversation)

    def steer(self, line: str) -> None:
        self.conversation.news.steering.append(line)

    def unsent(self) -> str:
        news = self.conversation.news
        lines, news.steering = news.steering, []
        return "\n".join(lines)

    def draft(self) -> str:
        words, self.taken_back = self.taken_back, ""
        return words

    def follow_up(self) -> Events | None:
        return self.conversation.follow_up()

    def commands(self) -> Mapping[str, str]:
        built_in = {
            "help": "List the commands.",
            **{name: str(run.__doc__) for name, run in COMMANDS.items()},
        }
        prompts = {
            each.name: f"{each.hint} {each.description}".strip()
            for each in self.project.servers.prompts
        }
        return (
            built_in | self.conversation.skills.commands() | prompts | built_in | {"exit": "Leave."}
        )

    def next_mode(self) -> None:
        policy = self.project.policy
        self.modes += [] if policy.mode in self.modes else [policy.mode]
        switch(policy, self.modes[(self.modes.index(policy.mode) + 1) % len(self.modes)])

    def status(self) -> Status:
        project, context = self.project, self.conversation.context
        usd = project.budget.usd() if project.models.name in project.budget.prices else None
        tasks = len(self.conversation.background.running)
        return Status(
            project.models.name, project.policy.mode, context.size(), context.window, usd, tasks
        )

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
) -> AsyncIterator[Chat]:
    """Raises ValueError, with a message for the user, if the agent cannot start as asked."""
    async with AsyncExitStack() as stack:
        await (project := Project(options, ask, show, tools)).open(stack)
        chat = Chat(project, Conversation(project, options.resume, options.fork_session))
        stack.push_async_callback(lambda: chat.conversation.close())
        await chat.conversation.open("startup" if options.resume is None else "resume")
        if options.resume is not None and ask is not nobody:
            project.tell(recap(chat.conversation))
        yield chat
