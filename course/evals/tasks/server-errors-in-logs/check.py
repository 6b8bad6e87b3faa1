assert says("64")
