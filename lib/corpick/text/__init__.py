"""Handling text, whatever its file format: tokens, hashes, Unicode and languages."""
