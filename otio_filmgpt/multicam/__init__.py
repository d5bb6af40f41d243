"""Multi-camera editing: one event, put on one clock, then cut by the decoder."""
