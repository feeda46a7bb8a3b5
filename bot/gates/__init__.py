"""The repository's own checks of a proposal."""
