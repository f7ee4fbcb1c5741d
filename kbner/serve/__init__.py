"""The HTTP service: a JSON endpoint and a page. It needs the `serve` extra."""
