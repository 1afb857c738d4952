"""Word alignment, and the scores that it gives a pair."""
