"""Share one API key with a room. Each student gets a token and a limit, and never sees the key."""

import argparse
import shutil
import socket
import sqlite3
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from rich.live import Live
from rich.table import Table

from course.classroom.ledger import Cost, Ledger, Seat
from course.classroom.room import Room
from course.classroom.tariff import DEFAULT_DOLLARS, DEFAULT_TOKENS, tariff_for
from course.live import go_live
from minicoder.full.common.folders import private
from minicoder.full.providers.choose import checked
from minicoder.transcript import state_folder
from mock_model.backend import Backend
from mock_model.mock import Mock
from mock_model.server import running

DEFAULT_SEATS, MAX_SEATS = 30, 1000
HEADING_LINES = 10
SLIP = """\
---- Seat {seat.number} {rule}
Paste these into your terminal. In PowerShell, write each as $env:NAME="value".
  export MINICODER_BASE_URL={url}
  export MINICODER_API_KEY={seat.token}
  export MINICODER_MODEL={model}
  export MINICODER_PROTOCOL=messages
Then run `python run.py 3 --live`, or `minicoder`.

"""


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("run.py classroom", description=__doc__)
    add, add_limit = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("--students", type=int, metavar="N", help=f"have at least N seats (a new room has {DEFAULT_SEATS})")
    add_limit("--dollars", type=float, help=f"each seat's limit (default: {DEFAULT_DOLLARS:g})")
    add_limit("--tokens", type=int, help=f"the same, if the price is unknown (default: {DEFAULT_TOKENS})")
    add("--reissue", type=int, nargs="+", default=[], metavar="SEAT", help="replace a lost slip's token")
    add("--dir", type=Path, help="keep the ledger and the slips here; a new folder is a new room")
    add("--host", default="127.0.0.1", help="this machine's address on the room's network")
    add("--port", type=int, default=8400, help="default: %(default)s")
    add("--url", help="the address on the slips, if it is not http://HOST:PORT")
    add("--live", action="store_true", help="use a real model, chosen as for a chapter")
    for name in ("--model", "--base-url", "--protocol"):
        add(name, help="with --live")
    options = parser.parse_args(arguments)
    if not options.live and (options.model or options.base_url or options.protocol):
        parser.error("--model, --base-url and --protocol need --live")
    if any(limit is not None and not 0 < limit < 1e15 for limit in (options.dollars, options.tokens)):
        parser.error("the limit must be a number above 0")
    if options.students is not None and not 1 <= options.students <= MAX_SEATS:
        parser.error(f"--students must be from 1 to {MAX_SEATS}")
    if options.host in ("", "0.0.0.0") and not options.url:
        parser.error("nobody can connect to 0.0.0.0: give this machine's address as --host, or add --url")
    return options


def provider(options: argparse.Namespace) -> tuple[Backend, str]:
    if not options.live:
        return Mock(), "mock"
    live = go_live(options.model, options.base_url, options.protocol)
    return live.backend, live.model


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        raise ValueError(f"Cannot listen on {host}:{port}. Check --host and --port. ({error})") from error


def write_slips(path: Path, seats: list[Seat], url: str, model: str) -> None:
    with open(path, "w", encoding="utf-8", opener=private) as file:
        file.writelines(SLIP.format(seat=seat, url=url, model=model, rule="-" * 60) for seat in seats)


def table(room: Room) -> Table:
    """The heaviest users, as many as fit below the lines that say where the slips are."""
    seats, show = room.ledger.seats(), room.tariff.show
    total = Cost(sum(seat.tokens for seat in seats), sum(seat.dollars for seat in seats))
    grid = Table("Seat", "Requests", "Running", f"Used, of {show(room.tariff.limit)} each", box=None)
    grid.add_row("all", str(sum(seat.requests for seat in seats)), "", show(total), style="bold")
    rows = max(1, shutil.get_terminal_size().lines - HEADING_LINES)
    for seat in sorted(seats, key=lambda seat: (-seat.dollars, -seat.tokens))[:rows]:
        used = show(Cost(seat.tokens, seat.dollars))
        grid.add_row(str(seat.number), str(seat.requests), str(room.running[seat.number] or ""), used)
    return grid


def watch(room: Room) -> None:
    with Live(get_renderable=lambda: table(room), refresh_per_second=1), suppress(KeyboardInterrupt):
        while True:
            time.sleep(1)


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    backend, model = provider(options)
    tariff = tariff_for(model, options.dollars, options.tokens)
    folder = options.dir or state_folder() / "classroom"
    with ExitStack() as stack:
        listener = stack.enter_context(listen(options.host, options.port))
        url = checked(options.url or f"http://{options.host}:{listener.getsockname()[1]}")
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            ledger = stack.enter_context(closing(Ledger(folder / "ledger.sqlite")))
            ledger.grow(options.students or len(ledger.seats()) or DEFAULT_SEATS)
            for number in options.reissue:
                ledger.reissue(number)
            write_slips(folder / "slips.txt", ledger.seats(), url, model)
        except (OSError, sqlite3.Error) as error:
            raise ValueError(f"Cannot keep the ledger and the slips in {folder}: {error}") from error
        room = Room(backend, model, tariff, ledger)
        stack.enter_context(running(room.app(), listener))
        print(f"Serving {model} to {len(ledger.seats())} seats at {url}. Ctrl+C stops it.")
        if listener.getsockname()[0].startswith("127."):
            print("Only this machine can connect. For a room, give its network address as --host.")
        print(f"Print the slips from {folder / 'slips.txt'}\n")
        watch(room)
    return 0
