"""Argumentative zones: what each sentence of a paper is there for."""
