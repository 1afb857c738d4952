"""C++ inner loops. They take and return whole arrays, and release the GIL."""

import os


def count_usable_cores() -> int:
    """Return the number of cores that this process may use, as a thread count."""
    return os.process_cpu_count() or 1
