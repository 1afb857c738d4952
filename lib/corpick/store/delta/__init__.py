"""A store's Delta tables: their columns, files and versions."""
