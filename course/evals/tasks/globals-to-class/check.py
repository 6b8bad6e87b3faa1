import audit
import inventory
import orders

first, second = inventory.Inventory(), inventory.Inventory()
first.receive("nail", 5)
assert orders.fulfil(first, {"nail": 2}) is True
assert orders.fulfil(first, {"nail": 1, "screw": 1}) is False
assert (first.level("nail"), second.level("nail")) == (3, 0)
assert raises(ValueError, second.take, "nail", 1)
assert audit.movements(first, "nail") == [5, -2]
assert audit.movements(second, "nail") == []
for name in ("_stock", "_log", "receive", "take", "level"):
    assert not hasattr(inventory, name), name
