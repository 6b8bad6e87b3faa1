"""Calls that go on after their turn: `run_in_background`, and the tools to list, read and stop them.

It decides no permissions. Those wrap the tools made here, so a call is judged before it is let go.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field, replace

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from minicoder.events import Again, Events, Stopped
from minicoder.full.common import process
from minicoder.full.common.rendering import Rendered
from minicoder.loop import Turn
from minicoder.messages import Block
from minicoder.tasks import Task
from minicoder.tool import Access, Arguments, Call, Result, Tool, define

FLAG = "run_in_background"
MAX_BACKGROUND_TASKS = 64  # unfinished at one time
MAX_OUTPUT_BYTES = 30_000
MAX_WAIT_SECONDS = 600
MAX_TITLE_CHARACTERS = 200

Work = Callable[[Call, process.Output], Awaitable[Result]]  # may fill the Output as it goes


class TaskOutput(Arguments):
    """Read a background task. With no id, list them."""

    task_id: str = ""
    wait: int = Field(0, description="Seconds to wait for its end")
    block: SkipJsonSchema[bool] = False  # these two are another way to wait, which models use from habit
    timeout: SkipJsonSchema[int] = 30_000

    def seconds(self) -> float:
        if self.block and not self.wait:
            return self.timeout / 1000
        return self.wait


class TaskStop(Arguments):
    """Kill a background task."""

    task_id: str


@dataclass
class Job(Task):
    id: str = ""
    call: Call = field(kw_only=True)
    output: process.Output = field(default_factory=lambda: Rendered(MAX_OUTPUT_BYTES))
    result: Result = field(default_factory=lambda: Result(""))
    awaited: bool = False  # a call is waiting, and its result will say how the task ended
    collected: bool = False  # a call has fetched its output since it ended

    def __str__(self) -> str:
        title = " ".join(self.title.split())
        if len(title) > MAX_TITLE_CHARACTERS:
            title = f"{title[:MAX_TITLE_CHARACTERS]}…"
        return f"{self.id} {self.state}: {title}"

    @contextmanager
    def awaiting(self) -> Iterator[None]:
        self.awaited = True
        try:
            yield
        finally:
            self.awaited = False

    def read(self) -> str:
        return f"{self}\n{self.result.text or self.output}".rstrip()


class Background:
    def __init__(self, ended: Callable[[Job], None]) -> None:
        self.ended = ended
        self.jobs: dict[str, Job] = {}
        self.running: dict[str, asyncio.Task[Result]] = {}

    def start(self, title: str, work: Work, call: Call) -> Job:
        if len(self.running) >= MAX_BACKGROUND_TASKS:
            raise ValueError(f"{MAX_BACKGROUND_TASKS} background tasks are running. Stop one, or wait.")
        job = Job(title, id=f"t{len(self.jobs) + 1}", call=call)

        def finish(done: asyncio.Task[Result]) -> None:
            del self.running[job.id]
            if done.cancelled():
                job.state = "killed"  # perhaps before it began, when Task.run cannot say so
            else:
                job.result = done.result()
            self.ended(job)

        self.jobs[job.id] = job
        self.running[job.id] = asyncio.create_task(job.run(lambda: work(call, job.output)))
        self.running[job.id].add_done_callback(finish)
        return job

    async def adopt(self, title: str, work: Work, call: Call, output: process.Output) -> Job:
        """Take over work that is under way."""
        job = self.start(title, work, call)
        job.output = output
        await asyncio.sleep(0)  # let the task begin: only then does stopping it reach the work
        return job

    def find(self, task_id: str) -> Job:
        if task_id not in self.jobs:
            raise ValueError(f"There is no task {task_id}.\n{self.listing()}")
        return self.jobs[task_id]

    def running_agents(self) -> list[asyncio.Task[Result]]:
        return [task for task_id, task in self.running.items() if self.jobs[task_id].call.name == "Agent"]

    def listing(self) -> str:
        return "\n".join(map(str, self.jobs.values())) or "There are no background tasks."

    async def stop(self, task_id: str) -> Job:
        """Kill a task, and wait until all that it started has gone."""
        job = self.find(task_id)
        running = self.running.get(task_id)
        if running:
            if not running.cancelling():  # a second cancellation would cut its cleaning up short
                running.cancel()
            await asyncio.wait([running])
        return job

    async def aclose(self) -> list[Job]:
        """Kill all that still run, and say which they were."""
        return await asyncio.gather(*map(self.stop, self.running))

    def wrap(self, tool: Tool, work: Work | None = None) -> Tool:
        """The same tool, with one more argument. `work` stands in for it in the background."""

        def plain(call: Call) -> Call:
            return replace(call, input={name: value for name, value in call.input.items() if name != FLAG})

        def validate(arguments: dict[str, object]) -> object:
            if not isinstance(arguments.get(FLAG, False), bool):
                raise ValueError(f"{FLAG} must be true or false.")
            return tool.validate(plain(Call("", tool.name, arguments)).input)

        def access(call: Call) -> Access:
            # Never early: if the reply then broke and was asked for again, the task would start twice.
            inner = tool.access(plain(call))
            if call.input.get(FLAG):
                return replace(inner, read_only=False)
            return inner

        async def run_unwatched(call: Call, output: process.Output) -> Result:
            return await tool.run(call)

        async def run(call: Call) -> Result:
            if not call.input.get(FLAG):
                return await tool.run(plain(call))
            access(call)  # a call that can only fail should fail now
            job = self.start(tool.title(call), work or run_unwatched, plain(call))
            return Result(f"Started background task {job.id}. You will be told when it ends.")

        return replace(
            tool,
            schema={**tool.schema, "properties": {**tool.schema["properties"], FLAG: {"type": "boolean"}}},
            validate=validate,
            run=run,
            access=access,
            preview=lambda call: tool.preview(plain(call)),
        )

    def tools(self) -> list[Tool]:
        async def read(args: TaskOutput) -> Result:
            if not args.task_id:
                return Result(self.listing())
            job = self.find(args.task_id)
            running = self.running.get(job.id)
            if running and args.seconds() > 0:
                with job.awaiting():
                    await asyncio.wait([running], timeout=min(args.seconds(), MAX_WAIT_SECONDS))
            job.collected = job.id not in self.running
            return Result(job.read(), stop=job.result.stop)

        async def stop(args: TaskStop) -> Result:
            job = self.find(args.task_id)
            with job.awaiting():
                await self.stop(job.id)
            job.collected = True
            return Result(job.read())

        def reading(args: TaskOutput) -> Access:
            # One that waits must not start early: with a lost reply, the news of the end would go too.
            return Access("internal", args.task_id, read_only=args.seconds() <= 0)

        return [
            define(TaskOutput, read, reading),
            define(TaskStop, stop, lambda args: Access("internal", args.task_id)),
        ]


def awaiting_agents(turn: Turn, background: Background, unheard: Callable[[], bool]) -> Turn:
    """For a run that nobody follows up. Only agents are waited for: a command may be a server."""

    async def run(prompt: Sequence[Block]) -> Events:
        while True:
            async with aclosing(turn(prompt)) as events:
                async for event in events:
                    if not isinstance(event, Stopped):
                        yield event
            agents = background.running_agents()
            if event != Stopped("finished") or not (agents or unheard()):
                yield event
                return
            if agents:
                await asyncio.wait(agents)
            yield Again("tool_results")
            prompt = []  # the news of their ending is enough

    return run
