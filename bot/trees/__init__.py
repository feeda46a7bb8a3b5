"""Sets of files to read: the working tree, a commit, or either with changes laid over it."""
