"""Training neural translation systems. No other package imports torch or transformers."""
