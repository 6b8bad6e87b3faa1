from shop.regions import normalise_postcode


def label(name, postcode):
    return f"{name}, {normalise_postcode(postcode)}"
