import warnings

ITEMS = ["rice", "rye", "salt"]


def list_items(prefix=""):
    return [item for item in ITEMS if item.startswith(prefix)]


def fetch_all(prefix=""):
    warnings.warn("use list_items", DeprecationWarning, stacklevel=2)
    return list_items(prefix)
