from store.basket import Basket

BASKETS = {}


def basket_for(customer):
    if customer not in BASKETS:
        BASKETS[customer] = Basket()
    return BASKETS[customer]
