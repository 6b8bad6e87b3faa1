from contextlib import suppress

from library.shelf import BookNotFound, find_book


def can_borrow(isbn):
    try:
        return bool(find_book(isbn)["copies"])
    except BookNotFound:
        return False


def titles(isbns):
    found = []
    for isbn in isbns:
        with suppress(BookNotFound):
            found.append(find_book(isbn)["title"])
    return found
