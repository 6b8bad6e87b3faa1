from vendor.textkit import shorten

WIDTH = 12


def preview(text):
    return shorten(text, WIDTH)
