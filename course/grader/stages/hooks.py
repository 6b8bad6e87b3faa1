"""Stage 10: the user's own programs have a say."""

import json
import shlex
from pathlib import Path

from course.grader.checks import Check, Failure, excerpt, expect, expect_in
from course.grader.exam import Exam, text
from course.grader.examiner import Reply
from course.grader.programs import command_for
from course.grader.tools import WRITE
from mock_model.backend import Json

TOLD = Check("told", "A PreToolUse hook gets the call as JSON on its standard input.", "asking-a-hook")
MATCHER = Check("matcher", "A hook whose matcher fits no tool does not run.", "asking-a-hook")
BLOCKS = Check("blocks", "Exit code 2 stops the call, and the hook's reason is its result.", "around-a-call")
SENT_BACK = Check("sent-back", "A Stop hook's exit code 2 sends its reason to the model.", "around-a-turn")
LET_GO = Check("let-go", "Told `stop_hook_active`, the hook agrees, and the agent exits.", "around-a-turn")
CHECKS = [TOLD, MATCHER, BLOCKS, SENT_BACK, LET_GO]


def examine(exam: Exam) -> None:
    guarded, reason, objection = exam.word(), exam.word(), exam.word()
    call_log, stray_log, stop_log = (exam.home / f"{exam.word()}.log" for _ in range(3))
    hooks = {
        "PreToolUse": [
            {"hooks": [hook(call_log, guarded, reason)]},
            {"matcher": exam.word(), "hooks": [hook(stray_log, exam.word(), "")]},
        ],
        "Stop": [{"hooks": [hook(stop_log, '"stop_hook_active":false', objection)]}],
    }
    exam.settings({"permissions": {"allow": ["Edit", "Write"]}, "hooks": hooks})

    with exam.checking(TOLD):
        exam.start()
        name = exam.word()
        call = exam.tools.call(WRITE, name, "Hello.\n")
        exam.call(call)
        told = last_input(call_log)
        expect(told.get("hook_event_name") == "PreToolUse", f"`hook_event_name` is wrong in {told}.")
        expect(told.get("tool_name") == call["name"], f"`tool_name` is not {call['name']} in {told}.")
        expect(name in str(told.get("tool_input")), f"`tool_input` does not name the file in {told}.")
        expect(exam.exists(name), "The hook exited with code 0, and yet the call did not run.")

    with exam.checking(MATCHER):
        expect(not stray_log.exists(), "It ran.")

    with exam.checking(BLOCKS):
        [result] = exam.call(exam.tools.call(WRITE, guarded, "Hello.\n"))
        expect(not exam.exists(guarded), f"{guarded} was written.")
        expect_in(reason, result)

    with exam.checking(SENT_BACK):
        exam.reply(Reply([text("I think that is all.")]))
        expect(exam.request.holds(objection), "The next request does not hold what the hook wrote.")

    with exam.checking(LET_GO):
        exam.finish()
        expect(last_input(stop_log).get("stop_hook_active"), "The hook was not asked a second time.")


def hook(log: Path, trigger: str, reason: str) -> Json:
    return {"type": "command", "command": shlex.join(command_for("hook.py", log.as_posix(), trigger, reason))}


def last_input(log: Path) -> Json:
    expect(log.exists(), "The hook in ~/.claude/settings.json never ran.")
    sent = json.loads(log.read_text("utf-8").splitlines()[-1])
    try:
        return dict(json.loads(sent))
    except (ValueError, TypeError):
        raise Failure(f"The hook's input was no JSON object, but {excerpt(sent)}.") from None
