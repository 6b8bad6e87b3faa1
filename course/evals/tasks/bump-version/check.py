import version

assert version.VERSION == "1.5.0"
assert version.NAME == "lantern"
