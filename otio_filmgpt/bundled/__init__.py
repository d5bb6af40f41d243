"""The bundled model's folder."""
