import asyncio
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from minicoder.events import ToolFinished
from minicoder.full.common.call_arguments import parse_arguments
from minicoder.full.turns.scheduler import Scheduler
from minicoder.tool import Access, Arguments, Result, define
from tests.support import call, collect, only


class Cell(Arguments):
    """Read a value, or set it."""

    value: int | None = None
    steps: int = 0


def cell_tool():
    cell = [0]

    async def run(args):
        for _ in range(args.steps):
            await asyncio.sleep(0)
        if args.value is not None:
            cell[0] = args.value
        return Result(str(cell[0]))

    return define(Cell, run, lambda args: Access("internal", read_only=args.value is None))


def test_reads_start_at_once_but_never_pass_a_write():
    async def main():
        scheduler = Scheduler([cell_tool()])
        calls = [call("Cell"), call("Cell"), call("Cell", value=1), call("Cell")]
        assert [len(scheduler.offer(each)) for each in calls] == [1, 1, 0, 0]
        await scheduler.cancel()

    asyncio.run(main())


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.none() | st.integers(1, 9), st.integers(0, 6), st.integers(0, 4)), max_size=90))
def test_results_equal_running_the_calls_in_order(plan):
    async def main():
        calls = [call("Cell", value=value, steps=steps) for value, steps, _ in plan]
        scheduler, serial = Scheduler([cell_tool()]), cell_tool()
        for each, (_, _, gap) in zip(calls, plan, strict=True):
            scheduler.offer(each)
            for _ in range(gap):
                await asyncio.sleep(0)
        finished = only(ToolFinished, await collect(scheduler.finish()))
        assert [(f.call, f.result) for f in finished] == [(each, await serial.run(each)) for each in calls]

    asyncio.run(main())


async def test_a_parallel_tool_waits_for_the_reply_and_then_overlaps():
    meeting = asyncio.Barrier(2)

    async def meet(_):
        await meeting.wait()
        return Result("met")

    scheduler = Scheduler([replace(cell_tool(), run=meet, parallel=True)])
    assert scheduler.offer(call("Cell", value=1)) + scheduler.offer(call("Cell", value=2)) == []
    assert len(only(ToolFinished, await collect(scheduler.finish()))) == 2


async def test_calls_that_make_no_sense_get_error_results():
    scheduler = Scheduler([cell_tool()])
    for each in (call("Nope"), call("Cell", value="x"), call("Cell", **parse_arguments('{"value": 1'))):
        scheduler.offer(each)
    texts = [each.result.text for each in only(ToolFinished, await collect(scheduler.finish()))]
    assert ["no tool named" in texts[0], "value:" in texts[1], "not valid JSON" in texts[2]] == [True] * 3
