from updater.check import update_for
from updater.releases import newest_first

assert newest_first(["1.9.0", "1.10.0", "1.2.11", "1.2.3"]) == ["1.10.0", "1.9.0", "1.2.11", "1.2.3"]
assert update_for("1.9.0", ["1.9.0", "1.10.0"]) == "1.10.0"
assert update_for("1.10.0", ["1.9.0", "1.10.0"]) is None
assert update_for("10.0.0", ["9.0.0"]) is None
