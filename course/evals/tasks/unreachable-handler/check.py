assert says("on_purge")
for other in ("list", "show", "archive", "backup", "sync", "unknown"):
    assert not says(f"on_{other}")
