"""One canonical species for every model's label. BirdNET v2.4's names are the canonical ones."""

from zwitscher.taxonomy.labels import canonical, known_species, names_a_bird
from zwitscher.taxonomy.tables import birds
from zwitscher.taxonomy.typed_names import species_or_own_class

__all__ = ["birds", "canonical", "known_species", "names_a_bird", "species_or_own_class"]
