"""Running a model over many papers: in batches, on workers, and resuming after an interruption."""
