"""Everything that talks to GitHub or Gitea."""
