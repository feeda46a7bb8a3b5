"""Templates and values to output files."""
