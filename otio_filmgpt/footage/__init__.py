"""The collection of takes and its index on disk."""
