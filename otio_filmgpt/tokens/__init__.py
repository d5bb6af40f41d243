"""Pictures and sound as tokens, and their order in a sequence."""
