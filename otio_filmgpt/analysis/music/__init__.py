"""Finding the pulse of music."""
