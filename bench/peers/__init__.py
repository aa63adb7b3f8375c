"""The quote as each peer would have it written."""
