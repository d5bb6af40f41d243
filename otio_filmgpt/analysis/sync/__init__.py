"""Matching recordings by their sound."""
