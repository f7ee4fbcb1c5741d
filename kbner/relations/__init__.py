"""Relations between mentions: candidate pairs, and two classifiers for them."""
