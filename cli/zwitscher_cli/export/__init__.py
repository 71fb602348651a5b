"""`zwitscher export`."""
