"""An automatic editor."""
