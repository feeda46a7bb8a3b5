"""Image references, registries and re-pinning."""
