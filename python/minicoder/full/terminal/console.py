"""Results and questions as plain lines."""

from minicoder.console import say
from minicoder.tool import Result

RESULT_LINES = 6


def show_result(result: Result) -> None:
    lines = (result.diff or ("Error: " * result.is_error + result.text)).splitlines()
    if not result.diff and len(lines) > RESULT_LINES:
        lines[3:-2] = [f"... {len(lines) - 5} more lines"]
    for line in lines:
        say(f"  | {line[:200]}".rstrip())
