import order
import shipping

assert shipping.shipping_cost(3) == 10
assert order.order_total(20, 1) == 26
assert not hasattr(shipping, "calc")
