"""Keeping a knowledge base and a model up to date: new names, passages to correct, and when to retrain."""
