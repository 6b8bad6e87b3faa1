from contextlib import suppress

from library.shelf import BookNotFound, find_book


def page(isbn, fallback=None):
    for candidate in (isbn, fallback):
        with suppress(BookNotFound):
            return 200, find_book(candidate)["title"]
    return 404, "Not found"
