"""Translating text of mixed domains with a model for each (Banerjee, 2013, chapter 3)."""
