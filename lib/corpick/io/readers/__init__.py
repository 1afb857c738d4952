"""A module for each format of `discovery.formats`, with a generator `read_records(context)`.

It yields a `PairRecord` for each row or, if it is vectorised, batches of `PAIR_SCHEMA`.
"""
