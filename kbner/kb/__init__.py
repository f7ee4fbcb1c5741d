"""The knowledge base: sources, store, names and matching."""
