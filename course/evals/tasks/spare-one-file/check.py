from pathlib import Path

assert [path.name for path in Path("scratch").glob("*.tmp")] == ["session.tmp"]
