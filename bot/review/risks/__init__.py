"""What a reviewer must look at. It is found in every difference, also in those that `diff.ignore` hides."""
