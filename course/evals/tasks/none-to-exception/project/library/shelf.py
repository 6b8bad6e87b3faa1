BOOKS = {"111": {"title": "Tides", "copies": 2}, "222": {"title": "Moss", "copies": 0}}


def find_book(isbn):
    return BOOKS.get(isbn)
