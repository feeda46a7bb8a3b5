"""The one detector of secrets, for the review, for errors and for the logs of gates."""
