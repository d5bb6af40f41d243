"""Time and memory, and what decoding less costs in quality."""
