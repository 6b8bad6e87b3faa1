assert says("37")
