"""Benchmarks of speed, scale and quality against peer tools. See docs/performance.md."""
