def slugify(title):
    return "-".join(title.lower().split())


def url_for(title):
    return f"/posts/{slugify(title)}"
