"""What a render would change, and writing it safely."""
