from vendor.textkit import shorten

WIDTH = 12


def preview(text):
    if len(text) <= WIDTH:
        return text
    return shorten(text, WIDTH)
