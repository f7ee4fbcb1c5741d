"""Keys for what is stored and reused."""

import hashlib
import json


def digest(*values: object) -> str:
    """Return a short key for JSON-like values, the same on every machine."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]
