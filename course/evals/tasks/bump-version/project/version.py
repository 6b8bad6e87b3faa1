NAME = "lantern"
VERSION = "1.4.2"
