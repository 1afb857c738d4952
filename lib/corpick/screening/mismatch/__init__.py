"""Rules that find something on one side of a pair which the other side lacks."""
