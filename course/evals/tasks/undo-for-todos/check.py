from todo.commands import handle
from todo.store import Store

store = Store()
for line in ("add a", "add b", "done 1", "done 1", "remove 1", "remove 9", "done x", "list"):
    handle(store, line)
assert handle(Store(), "undo") == "nothing to undo"
for expected in ("a*, b", "a*, b", "a, b", "a", ""):
    handle(store, "undo")
    assert handle(store, "list") == expected, expected
assert handle(store, "undo") == "nothing to undo"
