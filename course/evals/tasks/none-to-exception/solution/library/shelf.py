BOOKS = {"111": {"title": "Tides", "copies": 2}, "222": {"title": "Moss", "copies": 0}}


class BookNotFound(LookupError):
    pass


def find_book(isbn):
    if isbn not in BOOKS:
        raise BookNotFound(isbn)
    return BOOKS[isbn]
