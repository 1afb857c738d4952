"""Store maintenance: integrity checks, repair, garbage collection and inventory recovery."""
