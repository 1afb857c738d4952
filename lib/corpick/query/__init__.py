"""Read-only queries over a store, run by DuckDB with no JVM."""
