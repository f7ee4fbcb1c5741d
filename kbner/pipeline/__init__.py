"""Puts the parts together: extend, train, save, load and extract."""
