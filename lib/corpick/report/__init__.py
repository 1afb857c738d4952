"""The report: one self-contained page on what a run selected, and what that gained."""
