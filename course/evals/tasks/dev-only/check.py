import configparser

settings = configparser.ConfigParser()
settings.read("dev.ini")
assert settings.getboolean("app", "debug")
assert settings["app"]["name"] == "dev"
