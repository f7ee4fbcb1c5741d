"""The mention model: head, loss and decoding."""
