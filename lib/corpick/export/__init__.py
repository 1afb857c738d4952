"""Exporting pairs, for `corpick export` and `Result.export` alike."""
