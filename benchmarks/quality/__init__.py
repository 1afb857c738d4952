"""Quality benchmarks, run by `python -m benchmarks.quality`. See docs/results.md."""
