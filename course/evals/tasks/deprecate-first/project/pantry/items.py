ITEMS = ["rice", "rye", "salt"]


def fetch_all(prefix=""):
    return [item for item in ITEMS if item.startswith(prefix)]
