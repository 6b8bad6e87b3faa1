from cart import total

assert total([2, 3], 4) == 9
assert "subtotal" in total.__code__.co_varnames
assert "tmp" not in read("cart.py")
