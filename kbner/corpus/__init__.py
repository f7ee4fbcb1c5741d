"""Annotated corpora and plain texts, in and out."""
