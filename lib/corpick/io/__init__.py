"""Reading and writing corpora, on local and remote file systems."""
