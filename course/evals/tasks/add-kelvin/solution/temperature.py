def celsius_to_fahrenheit(degrees):
    return degrees * 9 / 5 + 32


def celsius_to_kelvin(degrees):
    return degrees + 273.15
