assert says("519")
