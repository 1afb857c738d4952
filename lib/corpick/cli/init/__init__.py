"""The implementation of `corpick init`: inspects the user's files and writes a project file."""
