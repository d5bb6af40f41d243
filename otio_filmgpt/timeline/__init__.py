"""Timelines in and out."""
