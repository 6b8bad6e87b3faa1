from blog.utils import slugify


def url_for(title):
    return f"/posts/{slugify(title)}"
