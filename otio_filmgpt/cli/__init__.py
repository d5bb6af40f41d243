"""The filmgpt command."""
