"""Other people's networks, read from their own checkpoints."""
