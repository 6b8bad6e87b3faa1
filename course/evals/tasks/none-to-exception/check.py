from library import desk, shelf, web

assert raises(shelf.BookNotFound, shelf.find_book, "999")
assert shelf.find_book("111")["title"] == "Tides"
assert [desk.can_borrow(isbn) for isbn in ("111", "222", "999")] == [True, False, False]
assert desk.titles(["111", "999", "222"]) == ["Tides", "Moss"]
assert web.page("111") == (200, "Tides")
assert web.page("999", "222") == (200, "Moss")
assert web.page("999") == web.page("999", "888") == (404, "Not found")
