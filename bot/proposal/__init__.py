"""A plan to one pull request."""
