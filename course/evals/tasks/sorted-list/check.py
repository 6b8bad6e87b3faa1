assert read("fruits.txt").split() == ["apple", "cherry", "mango", "pear", "plum"]
