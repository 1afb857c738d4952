"""Phrase-based statistical translation: word alignment, phrase counts, decoding and tuning."""
