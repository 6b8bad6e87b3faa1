def normalise_postcode(postcode):
    return postcode.replace(" ", "").upper()
