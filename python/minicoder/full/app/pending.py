"""What the main agent has yet to be told: the user's next words, and what has changed or ended."""

from dataclasses import dataclass, field

from minicoder.events import Stopped
from minicoder.full.agents.background import Job
from minicoder.full.app.project import Project
from minicoder.full.common.redact import redact
from minicoder.full.hooks.dispatch import Hooks
from minicoder.full.rewind.checkpoints import Checkpoints
from minicoder.full.tools.changes import Changes
from minicoder.messages import Block, reminder, text


@dataclass
class Pending:
    project: Project
    hooks: Hooks
    checkpoints: Checkpoints
    changes: Changes
    mode_told: str  # the mode as the model knows it, or "" if there is no telling
    steering: list[str] = field(default_factory=list)  # typed while the agent works
    waiting: list[Block] = field(default_factory=list)
    ended: list[Job] = field(default_factory=list)
    urgent: bool = False  # worth a request of its own

    def add(self, words: str) -> None:
        if words:
            self.waiting.append(reminder(redact(words, self.project.keys)))

    def task_ended(self, job: Job) -> None:
        if not job.awaited:
            self.ended.append(job)
        if job.state != "killed":
            self.urgent = True
            self.project.tell(f"Task {job}")
        elif job.call.name == "Agent":  # being cancelled, it could not say so itself
            self.project.show(Stopped("aborted"), job.call)

    def announce_ended(self) -> None:
        """Even a task that was read: that call may have started early, in a reply that was then lost."""
        for job in self.ended:
            if job.collected:
                self.add(f"Task {job}.")
            else:
                self.add(f"Task {job}. Read it with TaskOutput.")
        self.ended = []

    async def take(self) -> list[Block]:
        self.announce_ended()
        while self.steering:  # these are prompts too, so the prompt hooks see them
            words = redact(self.steering[0], self.project.keys)
            outcome = await self.hooks.fire("UserPromptSubmit", {"prompt": words})
            del self.steering[0]
            if outcome.refusal():
                self.project.tell(f"A hook held back your message: {outcome.block or outcome.stop}")
            else:
                self.waiting.append(text(words))
                self.add(outcome.context)
                self.checkpoints.steered(words)
        mode = self.project.policy.describe()
        if mode != self.mode_told:
            self.add(mode)
            self.mode_told = mode
        self.project.rules.refresh()  # the report must not quote a file that has just been denied
        self.add(self.changes.report())
        blocks = self.waiting
        self.waiting = []
        self.urgent = False
        return blocks
