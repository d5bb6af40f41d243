"""Measurements of a model, each beside a simple baseline."""
