"""The data selection methods that rank the pool, a module for each. `registry.py` lists them."""
