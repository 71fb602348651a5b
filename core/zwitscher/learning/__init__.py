"""Learning a site: a small head on a model's embeddings, for sounds and pictures alike."""
