"""Song without labels: syllables, their types and their order. Nothing here does I/O."""
