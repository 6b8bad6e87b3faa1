"""An agent's Bash tool: the shell, joined to its lasting folder, the screen and the background tasks."""

from dataclasses import replace

from minicoder.events import ToolFinished
from minicoder.full.agents.background import FLAG, MAX_BACKGROUND_TASKS, Background
from minicoder.full.app.pending import Pending
from minicoder.full.app.project import Project
from minicoder.full.common.placed import AsideCall
from minicoder.full.common.process import Output, clip
from minicoder.full.common.redact import redact
from minicoder.full.common.rendering import Rendered
from minicoder.full.hooks.dispatch import Hooks
from minicoder.full.permissions.line_needs import detaches, moves
from minicoder.full.tools.command import Command
from minicoder.full.tools.relative_paths import unambiguous
from minicoder.full.tools.shell import SEES_LEFTOVERS, Bash, Shell, end_leftovers, noted
from minicoder.full.tools.working_folder import WorkingFolder
from minicoder.tool import Call, Result, Tool

MAX_CAPTURED_BYTES = 4_000_000  # of a command's output; what does not fit the window is spilled to disk
MAX_PARTIAL_BYTES = 8_000  # of an interrupted command's output
IN_BACKGROUND = "For a server or a long job, set run_in_background: you get a task id at once."
UNTRACKED = "On Windows, `&` makes no task. What it started may still be running: only `kill` can end it."


def located(hooks: Hooks, folder: WorkingFolder) -> Hooks:
    return replace(hooks, facts=lambda: {**hooks.facts(), "cwd": str(folder.path)})


class AgentShell:
    """A sub-agent's, which nobody watches and which leaves nothing running."""

    def __init__(self, project: Project, folder: WorkingFolder) -> None:
        self.project = project
        self.shell = Shell(project.root, project.shell, project.launcher)
        self.folder = folder

    def tool(self) -> Tool:
        return self.shell.tool(self.run)

    def pinning(self, tool: Tool) -> Tool:
        """A line that moves, or starts a task, neither starts early nor runs beside another."""
        if tool.name != "Bash":
            return unambiguous(tool, self.folder)
        return self.folder.pinning(tool, runs_alone=lambda line: moves(line) or detaches(line))

    async def run(self, call: Call) -> Result:
        args = Bash.model_validate(call.input)
        track = self.shell.is_posix() and moves(args.command) and not isinstance(call, AsideCall)
        command = self.shell.start(call, Rendered(MAX_CAPTURED_BYTES), track=track)
        result = await self.attend(command, call, args)
        if not SEES_LEFTOVERS and self.shell.is_posix() and detaches(args.command):
            result = noted(result, UNTRACKED)
        if not track:
            return result
        ended_in = command.ended_in  # None if it timed out, was sent on, or replaced the shell or its trap
        # In `cd src && serve &`, the `cd` goes to the background too.
        if ended_in is None or (detaches(args.command) and self.folder.is_at(ended_in)):
            return noted(result, f"Bash is still in {self.folder.path}.")
        result = noted(result, self.folder.move(ended_in))
        # If the move was refused, the reply's later changes were meant for a folder that we are not in.
        return replace(result, refused=not self.folder.is_at(ended_in))

    async def attend(self, command: Command, call: Call, args: Bash) -> Result:
        return await end_leftovers(command, await command.wait(args.timeout))


class MainShell(AgentShell):
    """Its commands show as they run, and can go on as background tasks."""

    def __init__(
        self, project: Project, folder: WorkingFolder, background: Background, pending: Pending
    ) -> None:
        super().__init__(project, folder)
        self.background = background
        self.pending = pending
        self.awaited: list[Command] = []

    def tool(self) -> Tool:
        tool = self.background.wrap(super().tool(), self.run_in_background)

        async def run(call: Call) -> Result:
            result = await tool.run(call)
            if call.input.get(FLAG) and moves(call.input["command"]):
                return noted(result, f"A task's `cd` does not last. Bash is still in {self.folder.path}.")
            return result

        return replace(tool, run=run, description=f"{tool.description} {IN_BACKGROUND}")

    async def run_in_background(self, call: Call, output: Output) -> Result:
        """With no time limit, unless the call sets one. Its `cd` does not last."""
        timeout = Bash.model_validate(call.input).timeout if "timeout" in call.input else None
        return await self.shell.start(call, output).finish(timeout)

    def send_to_background(self) -> bool:
        """Stop waiting for the commands that are running. False if there is none, or no room for them."""
        if not self.awaited or len(self.background.running) + len(self.awaited) > MAX_BACKGROUND_TASKS:
            return False
        for command in self.awaited:
            command.released.set()
        return True

    async def attend(self, command: Command, call: Call, args: Bash) -> Result:
        project = self.project

        def cut_short(output: str) -> None:
            output = clip(redact(output, project.keys), MAX_PARTIAL_BYTES).rstrip()
            unplaced = Call(call.id, call.name, call.input)
            project.show(ToolFinished(unplaced, Result.error(f"Did not finish.\n{output}")), None)
            self.pending.add(f"Before it was interrupted, `{args.command[:200]}` printed:\n{output}")

        self.awaited.append(command)
        try:
            result = await project.watch.wait(command, args.timeout, cut_short)
        finally:
            self.awaited.remove(command)
        if command.task.done():
            return result
        title = f"Bash({args.command})"
        try:
            job = await self.background.adopt(title, lambda *_: command.finish(), call, command.output)
        except ValueError as error:
            await command.stop()
            return noted(result, f"What was still running has been ended. {error}")
        what = "The user sent this command on" if command.code is None else "What it left running goes on"
        return noted(result, f"{what} as background task {job.id}. Use TaskOutput or TaskStop on it.")
