import arithmetic

assert (arithmetic.double(4), arithmetic.triple(4)) == (8, 12)
assert arithmetic.triple.__doc__
assert sorted(arithmetic.__all__) == ["double", "triple"]
