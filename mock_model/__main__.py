"""`python -m mock_model`: the mock model as a server of its own. It keeps no log."""

import argparse
import time
from contextlib import suppress

from mock_model.dialects import DIALECTS
from mock_model.mock import DEFAULT_WINDOW, FAULTS, Mock
from mock_model.server import create_app, listen, running

DEFAULT_PORT = 8765


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m mock_model", description="Serve a model that needs no key."
    )
    add = parser.add_argument
    add("--port", type=int, default=DEFAULT_PORT, help="0 picks a free one (default: %(default)s)")
    add("--pace", type=float, default=0.0, metavar="N", help="output tokens a second (default: unpaced)")
    add("--window", type=int, default=DEFAULT_WINDOW, metavar="N", help="in tokens (default: %(default)s)")
    add(
        "--fault",
        action="extend",
        nargs="+",
        default=[],
        choices=[*FAULTS, "none"],
        metavar="F",
        help="what befalls the first requests, one each: %(choices)s",
    )
    add("--reasoning-content", action="store_true", help="on Chat, send reasoning and demand it back")
    add(
        "--dialect",
        action="extend",
        nargs="+",
        default=[],
        choices=DIALECTS,
        metavar="D",
        help="other servers' habits to take on: %(choices)s",
    )
    options = parser.parse_args()
    if not options.pace >= 0 or options.window < 1:
        parser.error("--pace must be 0 or more, and --window 1 or more")
    faults = [None if fault == "none" else fault for fault in options.fault]
    mock = Mock(
        window=options.window,
        pace=options.pace,
        faults=faults,
        reasoning_content=options.reasoning_content,
        dialects=options.dialect,
    )
    try:
        sock = listen(options.port)
    except (OSError, OverflowError) as error:
        parser.exit(1, f"Cannot listen on port {options.port}: {error}. Choose another with --port.\n")
    with suppress(KeyboardInterrupt), running(create_app(mock), sock) as url:
        print(f"The mock model is at {url}. Any key will do; Ctrl+C stops it.")
        print(f"ANTHROPIC_BASE_URL={url}\nOPENAI_BASE_URL={url}/v1", flush=True)
        while True:
            time.sleep(3600)  # unlike waiting on a lock, Ctrl+C interrupts this on every system


if __name__ == "__main__":
    main()
