NAME = "lantern"
VERSION = "1.5.0"
