"""Training and running phrase-based systems: all that another kind of judge replaces."""
