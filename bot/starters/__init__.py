"""The starters, for `init` and `demo`."""
