"""Teach a text encoder the names in a knowledge base, and extract them from papers."""

__version__ = "0.1.0"
