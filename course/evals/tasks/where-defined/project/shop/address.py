def first_line(address):
    return address.splitlines()[0]
