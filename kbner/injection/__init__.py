"""Ways of getting knowledge into a model."""
