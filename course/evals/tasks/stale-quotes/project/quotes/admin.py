from quotes.catalogue import PRICES
from quotes.pricing import quote


def set_price(item, price):
    PRICES[item] = price
    quote.clear()


def discount_everything(amount):
    for item in PRICES:
        PRICES[item] -= amount
