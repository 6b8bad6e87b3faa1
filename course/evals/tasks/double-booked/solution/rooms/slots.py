from rooms.spans import merge


def free_slots(bookings, opens, closes):
    """The free (start, end) spans between opening and closing, in order, none of them empty.

    Bookings come in any order, may overlap, and may reach outside opening hours.
    The caller's list is left as it is.
    """
    free = []
    cursor = opens
    for start, end in merge(bookings):
        free.append((cursor, min(start, closes)))
        cursor = max(cursor, end)
    free.append((cursor, closes))
    return [(start, end) for start, end in free if start < end]
