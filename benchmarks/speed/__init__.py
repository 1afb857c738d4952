"""Speed and scale benchmarks, run by `python -m benchmarks`. See docs/performance.md."""
