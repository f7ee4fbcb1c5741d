"""Training, storing, scoring and applying a zone model."""
