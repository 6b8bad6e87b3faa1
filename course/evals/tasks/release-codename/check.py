assert says("pangolin")
