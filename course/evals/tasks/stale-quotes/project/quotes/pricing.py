from quotes import catalogue
from quotes.cache import cached

RATES = {"EUR": 1, "SEK": 11}


@cached
def quote(item, currency="EUR"):
    return catalogue.slow_lookup(item) * RATES[currency]
