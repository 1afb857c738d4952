"""Parallel corpus filtering: rules that keep a noisy pair out of the selection."""
