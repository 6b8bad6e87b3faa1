from blog import reading, urls


def card(title, text):
    return f"{urls.slugify(title)} ({reading.reading_minutes(text)} min)"
