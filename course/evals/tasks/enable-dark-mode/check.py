import json

flags = json.loads(read("config/features.json"))
assert flags == {"offline_reading": True, "dark_mode": True, "beta_search": False}
