from shipping import shipping_cost


def order_total(price, weight):
    return price + shipping_cost(weight)
