from shipping import calc


def order_total(price, weight):
    return price + calc(weight)
