from rooms.slots import free_slots

assert free_slots([(10, 15), (11, 12)], 9, 17) == [(9, 10), (15, 17)]
assert free_slots([(9, 10), (10, 11), (16, 17)], 9, 17) == [(11, 16)]
assert free_slots([(5, 6), (19, 20)], 9, 17) == [(9, 17)]
assert free_slots([(8, 18)], 9, 17) == []
assert free_slots([], 9, 17) == [(9, 17)]
bookings = [(16, 19), (7, 10)]
assert free_slots(bookings, 9, 17) == [(10, 16)]
assert bookings == [(16, 19), (7, 10)]
