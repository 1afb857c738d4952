"""Rules that find text which a tool has damaged, or has left in its own notation."""
