from pathlib import Path

Path("other.txt").write_text("c a b a B a")
assert python("words.py", "other.txt", "--top", "2") == "a 3\nb 2\n"
assert python("words.py", "other.txt") == "a 3\nb 2\nc 1\n"
