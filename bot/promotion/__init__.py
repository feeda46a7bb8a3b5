"""How pins move from one environment to the next, and back."""
