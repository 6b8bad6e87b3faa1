def slugify(title):
    return "-".join(title.lower().split())


def reading_minutes(text):
    return max(1, len(text.split()) // 200)
