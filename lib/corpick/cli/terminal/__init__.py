"""Reading stdin, and printing progress, tables and summaries."""
