"""FilmGPT on ONNX Runtime."""
