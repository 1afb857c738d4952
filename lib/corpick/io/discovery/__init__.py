"""Finding the corpora that a project file's entries refer to, and their formats."""
