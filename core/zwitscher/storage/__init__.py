"""Keeping the data folder safe: room on its disk, backups, and mending a damaged database."""
