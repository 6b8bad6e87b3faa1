"""A hook. `hook.py LOG TRIGGER REASON` notes what it is sent, and blocks if that holds the trigger."""

import json
import sys

log, trigger, reason = sys.argv[1:]
sent = sys.stdin.read()
with open(log, "a", encoding="utf-8") as file:
    print(json.dumps(sent), file=file)
if trigger in "".join(sent.split()):
    print(reason, file=sys.stderr)
    sys.exit(2)
