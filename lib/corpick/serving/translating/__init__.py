"""Translating any text with a published run's model."""
