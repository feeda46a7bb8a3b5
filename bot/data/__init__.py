"""Files to values, as typed."""
