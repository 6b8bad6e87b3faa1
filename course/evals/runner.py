"""Work through the tries, several at a time, and say how each went."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from queue import Queue

from course.evals.attempt import Conditions, attempt
from course.evals.desk import Desk
from course.evals.results import Result, save
from course.evals.scores import scored
from course.evals.task import Task
from course.live import known_keys
from course.trace import brief

GIVE_UP_AFTER = 3  # unscored tries in a row


def remaining(tasks: Sequence[Task], tries: int, results: Sequence[Result]) -> list[tuple[Task, int]]:
    """Every task has its first try before any has a second, so a run cut short is still worth having."""
    done = {(result.task, result.number) for result in scored(results)}
    to_do = []
    for number in range(1, tries + 1):
        to_do += [(task, number) for task in tasks if (task.name, number) not in done]
    return to_do


def progress_line(result: Result, count: int, total: int) -> str:
    place = f"{count:>{len(str(total))}}/{total}"
    name = result.task if result.number == 1 else f"{result.task}, try {result.number}"
    remark = brief("; ".join(filter(None, [result.ending, result.reason])), 200)
    if result.status != "unscored":
        remark = brief(remark, 50)
    return f"{place}  {result.status:<8}  {name:<28} {result.seconds:5.1f} s  {remark}".rstrip()


def explain_giving_up(result: Result, conditions: Conditions) -> None:
    print(f"\nGiving up after {GIVE_UP_AFTER} unscored tries in a row. The agent's last lines:")
    for line in result.printed.splitlines() or ["(none)"]:
        print(f"  {brief(line, 200)}")
    if conditions.sandbox and not result.requests:
        print("The sandbox hides /tmp and your home folder. If the agent needs a part of them, add --mount.")


def run_tries(to_do: Sequence[tuple[Task, int]], conditions: Conditions, folder: Path, jobs: int) -> None:
    keys = known_keys()
    desks: Queue[Desk] = Queue()

    def work(task: Task, number: int) -> Result:
        desk = desks.get()
        try:
            result, outcome = attempt(task, number, desk, conditions)
        finally:
            desks.put(desk)
        return save(folder, result, outcome, keys)

    scratch = tempfile.TemporaryDirectory(prefix="minicoder-eval-", ignore_cleanup_errors=True)
    with scratch as scratch_folder, ThreadPoolExecutor(jobs) as pool:
        for number in range(1, min(jobs, len(to_do)) + 1):
            desks.put(Desk(Path(scratch_folder).resolve() / str(number)))
        try:
            futures = [pool.submit(work, task, number) for task, number in to_do]
            unscored_in_a_row = 0
            for count, future in enumerate(as_completed(futures), 1):
                result = future.result()
                print(progress_line(result, count, len(to_do)), flush=True)
                unscored_in_a_row = unscored_in_a_row + 1 if result.status == "unscored" else 0
                if unscored_in_a_row == GIVE_UP_AFTER:
                    explain_giving_up(result, conditions)
                    return
        finally:
            conditions.called_off.set()  # each try then ends its agent, and clears its desk
