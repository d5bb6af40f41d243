"""The engine's side of the DaVinci Resolve menu. The side that calls Resolve is `otio_filmgpt_resolve`."""
