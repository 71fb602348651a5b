"""What the sound classifier keeps of the song of each species, and the API shows."""
