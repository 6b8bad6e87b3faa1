from temperature import celsius_to_fahrenheit, celsius_to_kelvin

assert abs(celsius_to_kelvin(0) - 273.15) < 1e-6
assert abs(celsius_to_kelvin(-40) - 233.15) < 1e-6
assert celsius_to_fahrenheit(100) == 212
