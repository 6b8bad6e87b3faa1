"""What a traceback leaves out of async code: calls that were never awaited, and where the rest wait."""

import gc
import inspect
from collections.abc import Iterator
from traceback import FrameSummary
from types import AsyncGeneratorType, CoroutineType
from warnings import WarningMessage


def never_awaited(warned: list[WarningMessage]) -> Iterator[list[FrameSummary]]:
    """Where each was called. Python warns of one that was thrown away; others are still held."""
    coroutines = [each.source for each in warned if type(each.source) is CoroutineType]
    for each in gc.get_objects():
        if type(each) is CoroutineType and inspect.getcoroutinestate(each) == inspect.CORO_CREATED:
            coroutines.append(each)
    for each in coroutines:
        yield [FrameSummary(*place) for place in reversed(each.cr_origin or ())]


def waiting() -> list[FrameSummary]:
    """The line of each `await` that has not come back."""
    frames = []
    for each in gc.get_objects():
        if type(each) is CoroutineType and each.cr_await is not None:
            frames.append(each.cr_frame)
        if type(each) is AsyncGeneratorType and each.ag_await is not None:
            frames.append(each.ag_frame)
    return [FrameSummary(each.f_code.co_filename, each.f_lineno, "") for each in frames if each]
