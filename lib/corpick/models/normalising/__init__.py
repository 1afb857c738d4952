"""Normalising user-generated text before it is translated (Banerjee, 2013, chapter 4)."""
