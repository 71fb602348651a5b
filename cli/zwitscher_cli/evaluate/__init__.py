"""`zwitscher evaluate`: the station's records against annotated audio, beside its peers'."""
