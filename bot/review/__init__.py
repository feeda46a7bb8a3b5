"""One view of a change, and its writers."""
