"""Turn the agent's events into the protocol's updates. It sends nothing itself."""

from collections.abc import Callable, Sequence
from pathlib import Path

from acp import schema

from minicoder import events
from minicoder.acp import content
from minicoder.console import visible
from minicoder.full.app.reports import fenced
from minicoder.full.compaction.summary import typed
from minicoder.full.tools.todo import MARKS, Todos
from minicoder.messages import Block, Message, text_of
from minicoder.tool import Call, Result

Update = (
    schema.UserMessageChunk
    | schema.AgentMessageChunk
    | schema.AgentThoughtChunk
    | schema.ToolCallStart
    | schema.ToolCallProgress
    | schema.AgentPlanUpdate
    | schema.AvailableCommandsUpdate
    | schema.CurrentModeUpdate
    | schema.UsageUpdate
)
UNFINISHED = Result.error("Did not finish.")
STATUSES: dict[str, schema.PlanEntryStatus] = {
    MARKS["pending"]: "pending",
    MARKS["in_progress"]: "in_progress",
    MARKS["completed"]: "completed",
}


def spoken(words: str) -> Update:
    return schema.AgentMessageChunk(content=schema.TextContentBlock(text=words))


def thought(words: str) -> Update:
    return schema.AgentThoughtChunk(content=schema.TextContentBlock(text=words))


class View:
    def __init__(self, root: Path, post: Callable[[Update], None]) -> None:
        self.root = root
        self.post = post
        self.running: dict[str, Call] = {}
        # For each of those, the id of the call that started its agent.
        self.owners: dict[str, str] = {}
        self.todos = ""
        self.mid_text = False  # whether the editor would join the next text to the last

    def show(self, event: events.Event, parent: Call | None) -> None:
        whose = f"[{parent.input.get('description', parent.name)}] " if parent else ""
        match event:
            case events.TextDelta(words) if not parent:
                self.post(spoken(words))
                self.mid_text = True
            case events.ThinkingDelta(words) if not parent:
                self.post(thought(words))
            case events.ToolStarted(call, title):
                self.start(call, whose + title, parent)
            case events.ToolFinished(call, result):
                self.finish(call, result)
            case events.Retrying(error, seconds):
                self.abandon_calls(parent)
                if self.mid_text and not parent:
                    error += " The unfinished reply does not count."
                self.say(f"{whose}Retrying in {seconds:.1f} s: {error}")
            case events.Again(_, detail):
                self.abandon_calls(parent)
                if detail and not parent:
                    self.say(detail)
            case events.Notice(words):
                self.say(words)
            case events.Stopped():
                self.abandon_calls(parent)

    def say(self, words: str) -> None:
        """Our own words, set apart from the model's."""
        gap = "\n\n" if self.mid_text else ""
        self.post(spoken(f"{gap}{fenced(visible(words))}\n\n"))
        self.mid_text = False

    def heading(self, title: str) -> str:
        return visible(title).replace(f"({self.root}/", "(")

    def start(self, call: Call, title: str, parent: Call | None = None) -> None:
        self.running[call.id] = call
        self.owners[call.id] = parent.id if parent else ""
        self.mid_text = False
        path = content.file_of(call, self.root)
        update = schema.ToolCallStart(
            tool_call_id=call.id,
            title=self.heading(title),
            kind=content.kind_of(call),
            status="in_progress",
            locations=[schema.ToolCallLocation(path=path)] if path else None,
            raw_input=call.input,
        )
        self.post(update)

    def finish(self, call: Call, result: Result) -> None:
        if not self.running.pop(call.id, None):
            return
        del self.owners[call.id]
        path = content.file_of(call, self.root)
        locations = None
        if path and result.diff:
            shown = content.changes(path, result.diff)
            locations = [
                schema.ToolCallLocation(path=path, line=content.first_line_changed(result.diff))
            ]
        else:
            shown = [content.verbatim(result.text)] if result.text.strip() else []
            shown += [
                schema.ContentToolCallContent(content=content.image(block))
                for block in result.images
            ]
        status: schema.ToolCallStatus = "failed" if result.is_error else "completed"
        self.post(
            schema.ToolCallProgress(
                tool_call_id=call.id,
                status=status,
                content=list(shown),
                locations=locations,
            )
        )

    def abandon_calls(self, parent: Call | None) -> None:
        """One agent's calls that will never have a result, and those of its sub-agents."""
        owner = parent.id if parent else ""
        for call in list(self.running.values()):
            if self.owners.get(call.id) == owner:
                self.abandon_calls(call)
                self.finish(call, UNFINISHED)

    def abandon_all(self) -> None:
        for call in list(self.running.values()):
            self.finish(call, UNFINISHED)

    def plan(self, todos: str) -> None:
        if todos == self.todos:
            return
        self.todos = todos
        entries = []
        for line in todos.split("\n")[1:]:
            mark, words = line[:3], line[4:]
            entries.append(
                schema.PlanEntry(content=words, priority="medium", status=STATUSES[mark])
            )
        self.post(schema.AgentPlanUpdate(entries=entries))

    def retell(self, messages: Sequence[Message], title: Callable[[Call], str]) -> None:
        """An earlier conversation, as far as its transcript has it."""
        for message in messages:
            for block in message["content"]:
                if message["role"] == "assistant":
                    self.retell_reply(block, title)
                elif block["type"] == "tool_result":
                    self.retell_result(block)
            for block in typed(message):
                if block["type"] == "text":
                    self.post(
                        schema.UserMessageChunk(content=schema.TextContentBlock(text=block["text"]))
                    )
                elif block["type"] == "image":
                    self.post(schema.UserMessageChunk(content=content.image(block)))
        self.abandon_all()
        todos = Todos()
        todos.restore(messages)
        self.plan(todos.text)

    def retell_reply(self, block: Block, title: Callable[[Call], str]) -> None:
        if block["type"] == "text":
            self.post(spoken(block["text"]))
        elif block["type"] == "thinking" and block["thinking"]:
            self.post(thought(block["thinking"]))
        elif block["type"] == "tool_use":
            call = Call(block["id"], block["name"], block["input"])
            self.start(call, title(call))

    def retell_result(self, block: Block) -> None:
        call = self.running.get(block["tool_use_id"])
        if call:
            self.finish(
                call, Result(text_of(block["content"]), is_error=block.get("is_error", False))
            )
