"""Inferring which columns of a table contain the two sides, and the languages of its rows."""
