"""Defaults that the library and the command line share."""

DEFAULT_DB = "kb.db"
DEFAULT_ENCODER = "allenai/scibert_scivocab_uncased"
# F1 peaks when a mention is reported once its chance passes half the F1 within reach, which is far from 1.
DEFAULT_THRESHOLD = 0.3
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SMALL_ENCODER_LAYERS = 4
DEFAULT_DISTILLATION_MINUTES = 20.0
DEFAULT_ADAPTATION_TOKENS = 1_000_000
