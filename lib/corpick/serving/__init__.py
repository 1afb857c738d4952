"""Using a published run: translating any text, routing, and scoring a DataFrame."""
