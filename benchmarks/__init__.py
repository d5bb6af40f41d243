"""Measurements of speed and quality. Each is a command, and none is a test."""
