assert says("85")
assert not says("45") and not says("12")
