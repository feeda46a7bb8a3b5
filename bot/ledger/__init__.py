"""Policy files that only a maintainer's commit changes."""
