"""Training the network that finds a voice under birds."""
