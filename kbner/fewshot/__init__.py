"""Finding mentions by showing a language model a few annotated sentences."""
