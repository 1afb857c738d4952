"""From files to a published selection. `graph.py` lists the stages."""
