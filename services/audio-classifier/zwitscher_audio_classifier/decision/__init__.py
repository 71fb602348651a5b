"""From a window of sound to the chance of each bird in it, with all the evidence at hand."""
