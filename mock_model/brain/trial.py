"""Trying an edit against the tests, and taking it back. It does not choose what to try."""

from dataclasses import dataclass, field

from mock_model.brain.conversation import Call
from mock_model.brain.editing import UNREAD, change
from mock_model.brain.job import Job
from mock_model.brain.outcome import Outcome
from mock_model.brain.replay import Procedure, Step, Stuck, attempt, together
from mock_model.brain.wording import quotation


@dataclass(frozen=True)
class Edit:
    path: str
    old: str
    new: str

    def reversed(self) -> "Edit":
        return Edit(self.path, self.new, self.old)

    def call(self, job: Job) -> Call:
        return job.tools.edit(self.path, self.old, self.new)


@dataclass
class Bench:
    job: Job
    run_tests: Call
    on_trial: list[Edit] = field(default_factory=list)  # in the files now, and not yet kept

    def trial(self, edit: Edit, say: str) -> Procedure[Outcome]:
        """Undo the last try, make this one and run the tests, all in one reply."""
        edits = [*(tried.reversed() for tried in self.on_trial), edit]
        for first_time in (True, False):
            *results, run = yield Step(say, (*(each.call(self.job) for each in edits), self.run_tests))
            errors = {each: result.text for each, result in zip(edits, results, strict=True) if result.failed}
            for each in edits:
                if each not in errors:
                    self._note(each)
            if not (first_time and errors and all(map(UNREAD.search, errors.values()))):
                break
            edits = list(errors)  # a resumed agent has forgotten what it read
            yield from together([self.job.tools.read(path) for path in sorted({each.path for each in edits})])
        if errors:
            refused, error = next(iter(errors.items()))
            raise Stuck(f"I could not edit {refused.path}:\n{quotation(error)}")
        if Outcome.of(run).refused:
            raise Stuck(f"I could not run the tests:\n{quotation(run.text)}")
        return Outcome.of(run)

    def undo(self) -> Procedure[str]:
        """Take back whatever is on trial. Returns a warning for each edit that is still there."""
        warnings = []
        for edit in self.on_trial[::-1]:
            call, what = edit.reversed().call(self.job), f"undo my last try in {edit.path}"
            stuck = yield from attempt(change(self.job, edit.path, call, what))
            if stuck:
                warnings.append(f"{stuck}\nIt still has `{edit.new}` where it had `{edit.old}`.")
        return "\n".join(warnings)

    def _note(self, edit: Edit) -> None:
        if edit.reversed() in self.on_trial:
            self.on_trial.remove(edit.reversed())
        else:
            self.on_trial.append(edit)
