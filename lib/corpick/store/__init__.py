"""A project's persistent state: Delta tables, model files and the manifest that lists them."""
