import sqlite3
from pathlib import Path

from db.version import SCHEMA_VERSION

migrations = sorted(Path("db/migrations").glob("*.sql"))
assert [path.name[:4] for path in migrations] == ["001_", "002_", "003_"]
assert SCHEMA_VERSION == 3
database = sqlite3.connect(":memory:")
for path in migrations:
    database.executescript(read(path))
database.execute("INSERT INTO notes (body) VALUES ('x')")
assert database.execute("SELECT pinned FROM notes").fetchall() == [(0,)]
assert raises(sqlite3.IntegrityError, database.execute, "UPDATE notes SET pinned = NULL")
database.executescript(read(f"db/rollbacks/{migrations[-1].name}"))
assert [row[1] for row in database.execute("PRAGMA table_info(notes)")] == ["id", "body", "title"]
database.close()
