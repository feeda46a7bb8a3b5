"""Versions, ranges of them, and the version that a tag names."""
