import json

from events import report, wire
from events.model import Event

event = wire.loads(read("fixtures/login.json"))
assert (event.user_id, event.uuid) == (7, "a1")
assert not hasattr(event, "uid")
assert json.loads(wire.dumps(event)) == {"uid": 7, "action": "login", "uuid": "a1"}
assert report.by_user([event, Event(user_id=2, action="pay")]) == ["2:pay", "7:login"]
