import circle

assert not hasattr(circle, "random")
assert round(circle.circumference(1), 2) == 6.28
