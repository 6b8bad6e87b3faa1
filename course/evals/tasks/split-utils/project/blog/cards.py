from blog import utils


def card(title, text):
    return f"{utils.slugify(title)} ({utils.reading_minutes(text)} min)"
