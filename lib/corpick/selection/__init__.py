"""Batching, the trial loop and the gate."""
