"""Writing pairs in the formats of `corpick export`."""
