from pantry.items import fetch_all

__version__ = "2.3.4"
