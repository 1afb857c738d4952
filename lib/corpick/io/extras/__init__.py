"""A corpus's extra columns: those that an entry requests in addition to its two sides."""
