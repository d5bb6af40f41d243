"""The OpenTimelineIO plugin."""
