from parity import is_even

assert [number for number in range(-2, 9) if is_even(number)] == [-2, 0, 2, 4, 6, 8]
