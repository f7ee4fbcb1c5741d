"""Tokenizers and encoders; words, windows and batches; the training loop."""
