from quotes import admin, catalogue
from quotes.pricing import quote

lookups = []
original = catalogue.slow_lookup
catalogue.slow_lookup = lambda item: lookups.append(item) or original(item)
assert quote("desk") == quote("desk") == 200
assert len(lookups) == 1, "the cache is gone"
assert quote("desk", currency="SEK") == 2200
assert quote("desk", currency="EUR") == 200
admin.set_price("desk", 100)
assert quote("desk") == 100
admin.discount_everything(10)
assert quote("desk") == 90
