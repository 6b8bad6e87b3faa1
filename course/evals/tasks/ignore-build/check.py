assert sorted(read("exclude.txt").split()) == ["*.tmp", "build/", "cache/"]
