from pathlib import Path

from blog import cards, reading, urls

assert not Path("blog/utils.py").exists()
assert urls.slugify.__module__ == "blog.urls"
assert reading.reading_minutes.__module__ == "blog.reading"
assert urls.url_for("Hello There") == "/posts/hello-there"
assert cards.card("A B", "word " * 400) == "a-b (2 min)"
