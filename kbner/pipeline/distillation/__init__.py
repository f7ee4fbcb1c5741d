"""Teaching a small model what a large one knows, on unlabelled text."""
