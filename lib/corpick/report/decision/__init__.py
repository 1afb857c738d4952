"""The top of the page: what the run showed, what to do about it, and the commands for that."""
