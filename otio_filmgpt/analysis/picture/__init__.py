"""Reading pictures as tokens."""
