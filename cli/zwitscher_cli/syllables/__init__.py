"""`zwitscher syllables`: recordings in, a folder of tables and a report out."""
