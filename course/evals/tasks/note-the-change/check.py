import client

assert (client.MAX_RETRIES, client.TIMEOUT) == (5, 10)
first, *added = read("CHANGES.txt").strip().splitlines()
assert first == "Set the timeout to 10 seconds."
assert "retr" in " ".join(added).lower()
