"""The editing jobs, one to a file."""
