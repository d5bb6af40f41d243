"""The encoders that a profile can name."""
