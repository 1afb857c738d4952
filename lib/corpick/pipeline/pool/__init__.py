"""The Spark operations on pool pairs that several stages use."""
