"""Probing and decoding, through PyAV."""
