"""A module for each stage, named as in the manifest. No stage imports another."""
