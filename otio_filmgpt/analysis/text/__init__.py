"""Matching words with pictures, and reading a brief."""
