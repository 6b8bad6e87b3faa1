from library.shelf import find_book


def can_borrow(isbn):
    book = find_book(isbn)
    return bool(book and book["copies"])


def titles(isbns):
    return [book["title"] for book in map(find_book, isbns) if book]
