"""Comparing and validating selections with additional systems."""
