from pantry.items import fetch_all, list_items

__version__ = "2.4.0"
