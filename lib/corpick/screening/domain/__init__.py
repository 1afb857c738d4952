"""Checking pool pairs against the in-domain pairs and their terminology."""
