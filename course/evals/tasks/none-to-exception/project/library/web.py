from library.shelf import find_book as lookup


def page(isbn, fallback=None):
    book = lookup(isbn) or lookup(fallback)
    if book is None:
        return 404, "Not found"
    return 200, book["title"]
