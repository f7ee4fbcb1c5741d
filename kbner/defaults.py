"""Defaults that the library and the command line share."""

DEFAULT_DB = "kb.db"
DEFAULT_ENCODER = "allenai/scibert_scivocab_uncased"
