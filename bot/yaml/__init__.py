"""Reading, writing, splitting and walking YAML, and the paths that name its parts."""
