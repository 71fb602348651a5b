"""The station's own repertoires: one for each species, from its stored clips, at night."""
