assert says("7341")
