"""Footage-constrained decoding."""
