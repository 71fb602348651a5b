"""The published method: Wu et al., Biodiversity Science 31, 22370 (2023)."""
