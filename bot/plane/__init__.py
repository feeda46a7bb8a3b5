"""The plane pack: a recorded measurement to ax manifests."""
