"""One demo for each chapter, named after its folder."""
