PRICES = {"tea": 3, "jam": 4}


def total(basket):
    return sum(PRICES[item] for item in basket.items)
