"""The bundled weights for conversation."""
