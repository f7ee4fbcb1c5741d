"""Which names become tokens, and the extended tokenizer."""
