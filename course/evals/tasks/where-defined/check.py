assert says("regions.py")
assert not says("checkout.py") and not says("address.py")
