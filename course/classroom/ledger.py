"""Each seat's token and what it has used, in one owner-only SQLite file. It knows no prices and no HTTP."""

import secrets
import sqlite3
import threading
from pathlib import Path
from typing import Any, NamedTuple

FORMAT = 1
SCHEMA = """CREATE TABLE IF NOT EXISTS seats (
    number INTEGER PRIMARY KEY, token TEXT NOT NULL,
    requests INTEGER NOT NULL DEFAULT 0, tokens INTEGER NOT NULL DEFAULT 0, dollars REAL NOT NULL DEFAULT 0
)"""


class Cost(NamedTuple):
    tokens: float
    dollars: float


class Seat(NamedTuple):
    number: int
    token: str
    requests: int
    tokens: int
    dollars: float


class Ledger:
    def __init__(self, path: Path) -> None:
        path.touch(0o600)
        self.lock = threading.Lock()  # the server writes while the table reads
        self.db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        if self.run("PRAGMA user_version")[0][0] > FORMAT:
            self.close()
            raise ValueError(f"{path} was written by a newer Minicoder.")
        for statement in ("PRAGMA journal_mode = WAL", SCHEMA, f"PRAGMA user_version = {FORMAT}"):
            self.run(statement)

    def run(self, statement: str, *values: object) -> list[Any]:
        with self.lock:
            return self.db.execute(statement, values).fetchall()

    def close(self) -> None:
        self.db.close()

    def seats(self) -> list[Seat]:
        return [Seat(*row) for row in self.run("SELECT * FROM seats ORDER BY number")]

    def grow(self, size: int) -> None:
        for number in range(len(self.seats()) + 1, size + 1):
            self.run("INSERT INTO seats (number, token) VALUES (?, ?)", number, new_token())

    def reissue(self, number: int) -> None:
        if not 1 <= number <= len(self.seats()):
            raise ValueError(f"There is no seat {number}.")
        self.run("UPDATE seats SET token = ? WHERE number = ?", new_token(), number)

    def reserve(self, number: int, worst: Cost, limit: Cost) -> bool:
        """Charge the worst case now, if it fits. After a crash it simply stays charged."""
        with self.lock:
            charged = self.db.execute(
                "UPDATE seats SET requests = requests + 1, tokens = tokens + ?, dollars = dollars + ? "
                "WHERE number = ? AND tokens + ? <= ? AND dollars + ? <= ?",
                (*worst, number, worst.tokens, limit.tokens, worst.dollars, limit.dollars),
            )
            return charged.rowcount == 1

    def settle(self, number: int, worst: Cost, real: Cost) -> None:
        change = "UPDATE seats SET tokens = tokens + ?, dollars = max(0, dollars + ?) WHERE number = ?"
        self.run(change, real.tokens - worst.tokens, real.dollars - worst.dollars, number)


def new_token() -> str:
    return "-".join(secrets.token_hex(2) for _ in range(5))  # 80 bits, in groups that can be typed from paper
