from shapes import area, perimeter

assert area(3, 5) == 15
assert perimeter(3, 5) == 16
